/**
 * Matrix products for GPUs, in the SIMT form. Depends on fusion, and on the parts that all GPU schedules share.
 *
 * <p>Both operands are seen alike, as an outer axis by K: the left one's rows, and the right one's columns.
 */
package dev.hone.codegen.schedule.gpu.matmul;
