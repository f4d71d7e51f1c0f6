/** The SIMT form: a kernel as what each thread of a GPU launch does. Depends on the model and on sources. */
package dev.hone.frontend.simt;
