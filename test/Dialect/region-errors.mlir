// What a product's regions must take and yield, and the limits on siblings and on serial reductions.
// RUN: rock-opt %s --split-input-file --verify-diagnostics

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
func.func @scale_of_a(%x: f16, %s: f32) {
  // expected-error @+1 {{needs scales for both operands or for neither, both f32 or both i8}}
  rock.gridwise_gemm #rock.axes<m = 16> by #tiling
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x, %s : f16, f32 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
func.func @scale_of_b(%x: f16, %s: f32) {
  // expected-error @+1 {{needs scales for both operands or for neither, both f32 or both i8}}
  rock.gridwise_gemm #rock.axes<m = 16> by #tiling
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x, %s : f16, f32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
func.func @unlike_scales(%x: f16, %s: f32, %e: i8) {
  // expected-error @+1 {{needs scales for both operands or for neither, both f32 or both i8}}
  rock.gridwise_gemm #rock.axes<m = 16> by #tiling
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x, %s : f16, f32 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x, %e : f16, i8 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
func.func @scales_of_f16(%x: f16, %s: f16) {
  // expected-error @+1 {{needs scales for both operands or for neither, both f32 or both i8}}
  rock.gridwise_gemm #rock.axes<m = 16> by #tiling
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x, %s : f16, f16 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x, %s : f16, f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
func.func @scales_of_i32(%x: f16, %s: i32) {
  // expected-error @+1 {{needs scales for both operands or for neither, both f32 or both i8}}
  rock.gridwise_gemm #rock.axes<m = 16> by #tiling
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x, %s : f16, i32 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x, %s : f16, i32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

func.func @two_elements(%x: f16) {
  // expected-error @+1 {{must yield one value from its 'b' region}}
  rock.gemm #rock.axes<m = 16>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x, %x : f16, f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

func.func @epilogue_yields(%x: f16) {
  // expected-error @+1 {{must yield nothing from its 'epilogue' region}}
  rock.gemm #rock.axes<m = 16>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield %x : f16 }
  return
}

// -----

func.func @narrow_product(%x: f16) {
  // expected-error @+1 {{must take 'product' as an f32}}
  rock.gemm #rock.axes<m = 16>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %p: f16): rock.yield }
  return
}

// -----

func.func @integer_product(%x: f16) {
  // expected-error @+1 {{must take 'product' as an f32}}
  rock.gemm #rock.axes<m = 16>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %p: i32): rock.yield }
  return
}

// -----

func.func @float_product(%x: i8) {
  // expected-error @+1 {{must take 'product' as an i32}}
  rock.gemm #rock.axes<m = 16>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : i8 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : i8 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %p: f32): rock.yield }
  return
}

// -----

func.func @most_siblings(%x: f16) {
  rock.gemm #rock.axes<m = 16, s = 4>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    b { ^bb0(%g: index, %n: index, %k: index, %s: index): rock.yield %x : f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

func.func @too_many_siblings(%x: f16) {
  // expected-error @+1 {{may have at most 4 sibling products}}
  rock.gemm #rock.axes<m = 16, s = 5>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    b { ^bb0(%g: index, %n: index, %k: index, %s: index): rock.yield %x : f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

func.func @deepest(%x: f32) {
  %sum0 = rock.serial "add" over 2 {
  ^bb0(%k0: index):
    %sum1 = rock.serial "add" over 2 {
    ^bb0(%k1: index):
      %sum2 = rock.serial "add" over 2 {
      ^bb0(%k2: index):
        %sum3 = rock.serial "add" over 2 {
        ^bb0(%k3: index):
          %sum4 = rock.serial "add" over 2 {
          ^bb0(%k4: index):
            %sum5 = rock.serial "add" over 2 {
            ^bb0(%k5: index):
              %sum6 = rock.serial "add" over 2 {
              ^bb0(%k6: index):
                %sum7 = rock.serial "add" over 2 {
                ^bb0(%k7: index):
                  %sum8 = rock.serial "add" over 2 {
                  ^bb0(%k8: index):
                    %sum9 = rock.serial "add" over 2 {
                    ^bb0(%k9: index):
                      %sum10 = rock.serial "add" over 2 {
                      ^bb0(%k10: index):
                        %sum11 = rock.serial "add" over 2 {
                        ^bb0(%k11: index):
                          rock.yield %x : f32
                        } : f32
                        rock.yield %sum11 : f32
                      } : f32
                      rock.yield %sum10 : f32
                    } : f32
                    rock.yield %sum9 : f32
                  } : f32
                  rock.yield %sum8 : f32
                } : f32
                rock.yield %sum7 : f32
              } : f32
              rock.yield %sum6 : f32
            } : f32
            rock.yield %sum5 : f32
          } : f32
          rock.yield %sum4 : f32
        } : f32
        rock.yield %sum3 : f32
      } : f32
      rock.yield %sum2 : f32
    } : f32
    rock.yield %sum1 : f32
  } : f32
  return
}

// -----

func.func @too_deep(%x: f32) {
  // expected-error @+1 {{may be nested at most 12 deep}}
  %sum0 = rock.serial "add" over 2 {
  ^bb0(%k0: index):
    %sum1 = rock.serial "add" over 2 {
    ^bb0(%k1: index):
      %sum2 = rock.serial "add" over 2 {
      ^bb0(%k2: index):
        %sum3 = rock.serial "add" over 2 {
        ^bb0(%k3: index):
          %sum4 = rock.serial "add" over 2 {
          ^bb0(%k4: index):
            %sum5 = rock.serial "add" over 2 {
            ^bb0(%k5: index):
              %sum6 = rock.serial "add" over 2 {
              ^bb0(%k6: index):
                %sum7 = rock.serial "add" over 2 {
                ^bb0(%k7: index):
                  %sum8 = rock.serial "add" over 2 {
                  ^bb0(%k8: index):
                    %sum9 = rock.serial "add" over 2 {
                    ^bb0(%k9: index):
                      %sum10 = rock.serial "add" over 2 {
                      ^bb0(%k10: index):
                        %sum11 = rock.serial "add" over 2 {
                        ^bb0(%k11: index):
                          %sum12 = rock.serial "add" over 2 {
                          ^bb0(%k12: index):
                            rock.yield %x : f32
                          } : f32
                          rock.yield %sum12 : f32
                        } : f32
                        rock.yield %sum11 : f32
                      } : f32
                      rock.yield %sum10 : f32
                    } : f32
                    rock.yield %sum9 : f32
                  } : f32
                  rock.yield %sum8 : f32
                } : f32
                rock.yield %sum7 : f32
              } : f32
              rock.yield %sum6 : f32
            } : f32
            rock.yield %sum5 : f32
          } : f32
          rock.yield %sum4 : f32
        } : f32
        rock.yield %sum3 : f32
      } : f32
      rock.yield %sum2 : f32
    } : f32
    rock.yield %sum1 : f32
  } : f32
  return
}
