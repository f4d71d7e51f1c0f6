/** The Ave front end: from a Python file to the SIMT form. Depends on the model, on sources and on that form. */
package dev.hone.frontend.ave;
