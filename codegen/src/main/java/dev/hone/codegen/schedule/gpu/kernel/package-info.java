/** The parts from which every GPU stage builds its launches. Depends on the stage IR and the SIMT form. */
package dev.hone.codegen.schedule.gpu.kernel;
