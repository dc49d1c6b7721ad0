"""Prints a graph that adds up the given number of arguments."""

import sys

count, tensor = int(sys.argv[1]), "tensor<64xi32>"
print(f"func.func @main({', '.join(f'%x{i}: {tensor}' for i in range(count))}) -> {tensor} {{")
total = "%x0"
for i in range(1, count):
    print(f"  %sum{i} = tosa.add {total}, %x{i} : ({tensor}, {tensor}) -> {tensor}")
    total = f"%sum{i}"
print(f"  return {total} : {tensor}\n}}")
