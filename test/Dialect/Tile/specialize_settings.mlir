// RUN: not tile-opt %s --tile-specialize="set=BX=1" 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: .mlir:[[#]]:1: error: unknown constant 'BX'; kernel @f declares BM, BN

// RUN: not tile-opt %s --tile-specialize="set=BN=0" 2>&1 | FileCheck %s --check-prefix=ZERO
// ZERO: error: constant BN is 0, but must be positive

// RUN: not tile-opt %s --tile-specialize="set=BN=wide" 2>&1 | FileCheck %s --check-prefix=TEXT
// RUN: not tile-opt %s --tile-specialize="set=BN" 2>&1 | FileCheck %s --check-prefix=TEXT
// RUN: not tile-opt %s --tile-specialize="set=BN=9223372036854775808" 2>&1 | FileCheck %s --check-prefix=TEXT
// TEXT: error: cannot read the setting 'BN{{.*}}'; write NAME=INTEGER

// RUN: echo "module {}" | not tile-opt --tile-specialize="set=BN=1" 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: error: there is no kernel whose constants could be set

tile.kernel @f() constants(BM = 1, BN = 2) {}
