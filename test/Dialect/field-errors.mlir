// Bad digits in each field of a layout, and each bound of a size.
// RUN: rock-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{digits must read like "16 m*1, 4 k*8, 2 copy"}}
#bad = #rock.layout<registers = "4 k", lanes = "64 m*1", waves = "2 m*64">

// -----

// expected-error @+1 {{digits must read like "16 m*1, 4 k*8, 2 copy"}}
#bad = #rock.layout<registers = "4 k*1", lanes = "64 x*1", waves = "2 m*64">

// -----

// expected-error @+1 {{digits must read like "16 m*1, 4 k*8, 2 copy"}}
#bad = #rock.layout<registers = "4 k*1", lanes = "64 m*1", waves = "two m*64">

// -----

#fine = #rock.layout<registers = "4 k*1", lanes = "64 m*1", waves = "2 m*64">

// -----

// expected-error @+1 {{a size must usually lie within its range}}
#bad = #rock.size<formula = "S", least = 2, most = 8, usual = 1>

// -----

// expected-error @+1 {{a size must usually lie within its range}}
#bad = #rock.size<formula = "S", least = 2, most = 8, usual = 9>

// -----

// expected-error @+1 {{a size must usually lie within its range}}
#bad = #rock.size<formula = "S", least = 1, most = 2305843009213693952, usual = 4>

// -----

// expected-error @+1 {{a size must usually lie within its range}}
#bad = #rock.size<formula = "S", least = -2305843009213693953, most = 8, usual = 4>

// -----

#least = #rock.size<formula = "S", least = 2, most = 8, usual = 2>
#most = #rock.size<formula = "S", least = 2, most = 8, usual = 8>
#widest = #rock.size<formula = "S", least = -2305843009213693952, most = 2305843009213693951, usual = 0>

// -----

// expected-error @+1 {{its elements must be integers or floats}}
func.func private @indices(!migraphx.shaped<4xindex, 1>)
