package dev.hone.tuner.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The lower triangular L of a positive definite matrix L Lᵀ that grows a row at a time. */
final class Cholesky {
    /** Keeps rounding from making a pivot negative. */
    private static final double MIN_PIVOT = 1e-9;

    private final List<double[]> rows = new ArrayList<>();

    int size() {
        return rows.size();
    }

    /** Takes the matrix's next row, up to the diagonal and with it. */
    void add(double[] entries) {
        int last = size();
        double[] row = Arrays.copyOf(entries, last + 1);
        forward(row, 0);
        row[last] = Math.sqrt(Math.max(MIN_PIVOT, row[last] - dot(row, row, last)));
        rows.add(row);
    }

    /** Replaces v with L⁻¹ v. The elements before {@code from} have been replaced already. */
    void forward(double[] vector, int from) {
        for (int index = from; index < size(); index++) {
            double[] row = rows.get(index);
            vector[index] = (vector[index] - dot(row, vector, index)) / row[index];
        }
    }

    /** (L Lᵀ)⁻¹ v. */
    double[] solve(double[] vector) {
        double[] solution = vector.clone();
        forward(solution, 0);
        for (int index = size() - 1; index >= 0; index--) {
            double[] row = rows.get(index);
            solution[index] /= row[index];
            addScaled(solution, -solution[index], row, index);
        }
        return solution;
    }

    /** The lower triangle of (L Lᵀ)⁻¹. */
    double[][] inverse() {
        double[][] reciprocal = new double[size()][];
        double[][] inverse = new double[size()][];
        for (int index = 0; index < size(); index++) {
            double[] row = rows.get(index);
            double[] solved = new double[index + 1];
            solved[index] = 1 / row[index];
            for (int earlier = 0; earlier < index; earlier++) {
                addScaled(solved, -row[earlier] / row[index], reciprocal[earlier], earlier + 1);
            }
            reciprocal[index] = solved;
            inverse[index] = new double[index + 1];
            for (int column = 0; column <= index; column++) {
                addScaled(inverse[column], solved[column], solved, column + 1);
            }
        }
        return inverse;
    }

    /** With four sums, since one would wait for each addition in turn. */
    static double dot(double[] left, double[] right, int length) {
        double first = 0;
        double second = 0;
        double third = 0;
        double fourth = 0;
        int index = 0;
        for (; index + 3 < length; index += 4) {
            first += left[index] * right[index];
            second += left[index + 1] * right[index + 1];
            third += left[index + 2] * right[index + 2];
            fourth += left[index + 3] * right[index + 3];
        }
        for (; index < length; index++) {
            first += left[index] * right[index];
        }
        return first + second + third + fourth;
    }

    static void addScaled(double[] sum, double factor, double[] terms, int length) {
        for (int index = 0; index < length; index++) {
            sum[index] += factor * terms[index];
        }
    }
}
