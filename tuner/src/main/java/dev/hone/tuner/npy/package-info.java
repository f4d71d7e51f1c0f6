/** NumPy's {@code .npy} files, and the conversion of their contents to a parameter's type. Depends on the model. */
package dev.hone.tuner.npy;
