// Each way in which an attribute can be wrong.
// RUN: rock-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{unknown attribute 'shape'}}
#bad = #rock.shape<m = 1>

// -----

// expected-error @+1 {{unknown or repeated field 'x'}}
#bad = #rock.axes<x = 1>

// -----

// expected-error @+1 {{unknown or repeated field 'm'}}
#bad = #rock.axes<m = 1, m = 2>

// -----

// expected-error @+1 {{'m' must be a positive integer}}
#bad = #rock.axes<m = 0>

// -----

// expected-error @+1 {{'m' must be a positive integer}}
#bad = #rock.axes<m = 2.0>

// -----

// expected-error @+1 {{may not span more than 2^60 points}}
#bad = #rock.axes<m = 4294967296, n = 4294967296>

// -----

// expected-error @+1 {{'slots' must be a positive integer}}
#bad = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, band = 1>

// -----

// expected-error @+1 {{no field of a tiling may exceed 65536}}
#bad = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 65537, band = 1>

// -----

// expected-error @+1 {{'lanes' must be a string}}
#bad = #rock.layout<registers = "4 m*1">

// -----

// expected-error @+1 {{digits must read like}}
#bad = #rock.layout<lanes = "64 m">

// -----

// expected-error @+1 {{may not have more than 4096 registers}}
#bad = #rock.layout<registers = "8192 n*1", lanes = "64 m*1">

// -----

// expected-error @+1 {{a layout must hold each element of its tile once}}
#bad = #rock.layout<lanes = "64 m*2">

// -----

// expected-error @+1 {{a layout must hold each element of its tile once}}
#bad = #rock.layout<registers = "2 m*1", lanes = "64 m*1">

// -----

// expected-error @+1 {{digits must read like}}
#bad = #rock.lds<offsets = "64 x*1">

// -----

// expected-error @+1 {{an LDS layout must hold each element of its tile once}}
#bad = #rock.lds<offsets = "64 k*2">

// -----

// expected-error @+1 {{an LDS layout must hold each element of its tile once}}
#bad = #rock.lds<offsets = "64 k*1, 2 copy">

// -----

// expected-error @+1 {{'flips' must be an i32 array of pairs}}
#bad = #rock.lds<offsets = "64 k*1", flips = array<i32: 5>>

// -----

// expected-error @+1 {{each from a higher bit to a lower one of at least 4}}
#bad = #rock.lds<offsets = "64 k*1", flips = array<i32: 5, 3>>

// -----

// expected-error @+1 {{each from a higher bit to a lower one of at least 4}}
#bad = #rock.lds<offsets = "64 k*1", flips = array<i32: 4, 5>>
