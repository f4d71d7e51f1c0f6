"""Errors outside the bodies of jit functions, which make the whole file invalid."""

import avelang.language as al
from avelang import kernel


@kernel  #~ unknown decorator `avelang.kernel` | @avelang.jit
def misspelled(n: al.i32):
    pass


@avelang.jit()  #~ `avelang` is not imported here
def unimported(n: al.i32):
    pass


def host(x):
    y = x
  z = y  #~ indentation matches no enclosing block


name = "unclosed  #~ this string is never closed
size = 4 ? 2  #~ unexpected character `?`
sizes = (1, 2]  #~ does not match
