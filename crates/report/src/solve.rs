//! Least squares, for a handful of unknowns.

/// The normal equations of a weighted fit.
pub(crate) struct Equations {
    matrix: Vec<Vec<f64>>,
    right: Vec<f64>,
}

impl Equations {
    /// Begins with what is believed beforehand: a value and its standard deviation for each unknown.
    pub(crate) fn believing(beliefs: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let beliefs: Vec<_> = beliefs.into_iter().collect();
        let size = beliefs.len();
        let mut equations = Self { matrix: vec![vec![0.0; size]; size], right: vec![0.0; size] };
        for (index, (value, deviation)) in beliefs.into_iter().enumerate() {
            equations.matrix[index][index] = deviation.powi(-2);
            equations.right[index] = value * deviation.powi(-2);
        }
        equations
    }

    /// Adds that `factors` times the unknowns make `value`, give or take `deviation`.
    pub(crate) fn observe(&mut self, factors: &[f64], value: f64, deviation: f64) {
        let weight = deviation.powi(-2);
        for ((row, right), factor) in self.matrix.iter_mut().zip(&mut self.right).zip(factors) {
            *right += weight * factor * value;
            for (cell, other) in row.iter_mut().zip(factors) {
                *cell += weight * factor * other;
            }
        }
    }

    /// The unknowns and their covariances. The beliefs keep the matrix positive definite, so
    /// Gauss-Jordan elimination inverts it in place with no choice of pivots.
    pub(crate) fn solve(self) -> (Vec<f64>, Vec<Vec<f64>>) {
        let Self { mut matrix, right } = self;
        for pivot in 0..right.len() {
            let divisor = std::mem::replace(&mut matrix[pivot][pivot], 1.0);
            matrix[pivot].iter_mut().for_each(|cell| *cell /= divisor);
            let own = matrix[pivot].clone();
            for (_, row) in matrix.iter_mut().enumerate().filter(|(index, _)| *index != pivot) {
                let factor = std::mem::take(&mut row[pivot]);
                row.iter_mut().zip(&own).for_each(|(cell, own)| *cell -= factor * own);
            }
        }
        (matrix.iter().map(|row| dot(row, &right)).collect(), matrix)
    }
}

pub(crate) fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// The middle one of `values`, if there are any.
pub(crate) fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len().checked_sub(1)? / 2).copied()
}
