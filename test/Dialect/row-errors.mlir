// What the bridge checks for any op, from the op's row alone.
// RUN: rock-opt %s --split-input-file --verify-diagnostics

func.func @missing_word(%x: f32) {
  // expected-error @+1 {{expected 'across'}}
  %0:2 = rock.threadwise_pair %x by 16 : f32 -> f32, f32
  return
}

// -----

func.func @too_many_operands(%x: i1) {
  // expected-error @+1 {{has the wrong number of operands}}
  %0 = "rock.threadwise_any"(%x, %x) : (i1, i1) -> i1
  return
}

// -----

func.func @no_group_sizes(%t: tensor<4xf32>) {
  // expected-error @+1 {{has the wrong number of operands}}
  %0 = "rock.read"(%t) {map = affine_map<() -> (0)>} : (tensor<4xf32>) -> f32
  return
}

// -----

func.func @two_in_an_optional_group(%t: tensor<4xf32>, %x: i1) {
  // expected-error @+1 {{takes one 'guard', but has 2}}
  %0 = "rock.read"(%t, %x, %x) {group_sizes = array<i32: 0, 1, 2>, map = affine_map<() -> (0)>}
      : (tensor<4xf32>, i1, i1) -> f32
  return
}

// -----

func.func @implied_type(%x: i32) {
  // expected-error @+1 {{'condition' must be an i1, but is 'i32'}}
  %0 = "rock.threadwise_any"(%x) : (i32) -> i1
  return
}

// -----

func.func @missing_result(%x: i1) {
  // expected-error @+1 {{takes one 'in_any_lane', but has 0}}
  "rock.threadwise_any"(%x) : (i1) -> ()
  return
}

// -----

func.func @unexpected_result() {
  // expected-error @+1 {{requires zero results}}
  %0 = "rock.barrier"() : () -> i1
  return
}

// -----

func.func @missing_region() {
  // expected-error @+1 {{needs 1 regions of one block}}
  "rock.map"() {axes = #rock.axes<>} : () -> ()
  return
}

// -----

func.func @missing_attribute(%x: f32) {
  // expected-error @+1 {{'distance' must be a positive integer}}
  %0:2 = "rock.threadwise_pair"(%x) : (f32) -> (f32, f32)
  return
}

// -----

func.func @wrong_optional_attribute() {
  // expected-error @+1 {{'copies' must be an integer that is not negative}}
  rock.barrier copies_in_flight -1
  return
}

// -----

func.func @early_terminator() {
  // expected-error @+1 {{must be the last operation in the parent block}}
  rock.yield
  return
}
