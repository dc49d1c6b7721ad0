"""Loads a library globally, then rock, and compiles: host.py OTHER LIBROCK GRAPH BUNDLE [deep]."""

import os
import sys
from ctypes import CDLL, RTLD_GLOBAL, Structure, byref, c_char_p, c_int, c_size_t, c_void_p


class Source(Structure):
    _fields_ = (("name", c_char_p), ("data", c_void_p), ("bytes", c_size_t))


class Options(Structure):
    _fields_ = (("at", c_void_p), ("count", c_int))


other = CDLL(sys.argv[1], RTLD_GLOBAL)
if hasattr(other, "LLVMContextCreate"):
    other.LLVMInitializeAMDGPUTargetInfo()
    other.LLVMContextCreate()
rock, bundle = CDLL(sys.argv[2], os.RTLD_DEEPBIND if sys.argv[5:] else 0), c_void_p()
rock.rockCompile.restype = rock.rockBundleSave.restype = c_void_p
rock.rockErrorGetMessage.restype = c_char_p
error = rock.rockCompile(Source(os.fsencode(sys.argv[3])), Options(), None, byref(bundle))
if error := error or rock.rockBundleSave(bundle, os.fsencode(sys.argv[4])):
    print(rock.rockErrorGetMessage(c_void_p(error)).decode())
