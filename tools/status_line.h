// One line of progress on standard error, which shows only on a terminal.
#pragma once

[[gnu::format(printf, 1, 2)]] void status_show(const char *format, ...);
void status_clear(void);
