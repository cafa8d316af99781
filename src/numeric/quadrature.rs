//! Nodes and weights: Gauss-Legendre rules, and the Gauss rule of any discrete measure.

use crate::error::Result;
use crate::numeric::linalg::symmetric_eigen;
use crate::numeric::simd::{add_scaled, dot};
use ndarray::Array2;
use std::sync::OnceLock;

/// The most nodes in one Gauss rule. Finer rules are made of panels.
pub const MAX_ORDER: usize = 40;

/// A discrete measure, which stands for an integral by a weighted sum.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule {
    /// The nodes, in rising order.
    pub nodes: Vec<f64>,
    /// The weight of each node.
    pub weights: Vec<f64>,
}

impl Rule {
    /// The Gauss-Legendre rule of the uniform distribution on [0, 1], by Newton's method.
    pub fn legendre(order: usize) -> Self {
        let n = order as f64;
        let node = |i: usize| {
            let mut x = -(std::f64::consts::PI * (i as f64 + 0.75) / (n + 0.5)).cos();
            let mut slope = 1.0;
            for _ in 0..6 {
                let (mut value, mut previous) = (x, 1.0);
                for k in (2..=order).map(|k| k as f64) {
                    (value, previous) =
                        (((2.0 * k - 1.0) * x * value - (k - 1.0) * previous) / k, value);
                }
                slope = n * (x * value - previous) / (x * x - 1.0);
                x -= value / slope;
            }
            (0.5 + 0.5 * x, 1.0 / ((1.0 - x * x) * slope * slope))
        };
        let (nodes, weights) = (0..order).map(node).unzip();
        Self { nodes, weights }
    }

    /// The Gauss-Legendre nodes and weights of [low, high], for an order up to [`MAX_ORDER`].
    pub fn panel(order: usize, low: f64, high: f64) -> impl Iterator<Item = (f64, f64)> {
        static RULES: [OnceLock<Rule>; MAX_ORDER] = [const { OnceLock::new() }; MAX_ORDER];
        let unit = RULES[order - 1].get_or_init(|| Self::legendre(order));
        unit.pairs().map(move |(node, weight)| (low + (high - low) * node, (high - low) * weight))
    }

    /// Each node with its weight.
    pub fn pairs(&self) -> impl Iterator<Item = (f64, f64)> {
        self.nodes.iter().copied().zip(self.weights.iter().copied())
    }

    /// Appends nodes that lie above the present ones.
    pub fn extend(&mut self, pairs: impl IntoIterator<Item = (f64, f64)>) {
        for (node, weight) in pairs {
            self.nodes.push(node);
            self.weights.push(weight);
        }
    }

    /// Appends the Gauss rule of a discrete measure: at most `order` nodes that share its moments
    /// up to degree 2 order - 1. The Lanczos recurrence gives the Jacobi matrix, whose eigenvalues
    /// are the nodes (Golub and Welsch).
    pub fn extend_compressed(
        &mut self,
        nodes: &[f64],
        weights: &[f64],
        order: usize,
    ) -> Result<()> {
        let mass: f64 = weights.iter().sum();
        if mass <= 0.0 {
            return Ok(());
        }
        if nodes.len() <= order {
            self.extend(nodes.iter().copied().zip(weights.iter().copied()));
            return Ok(());
        }
        let (low, high) = (nodes[0], nodes[nodes.len() - 1]);
        let (centre, width) = (dot(nodes, weights) / mass, (high - low).max(f64::MIN_POSITIVE));
        let scaled: Vec<f64> = nodes.iter().map(|node| (node - centre) / width).collect();
        let mut current: Vec<f64> = weights.iter().map(|weight| (weight / mass).sqrt()).collect();
        let mut next = vec![0.0; nodes.len()];
        let mut jacobi = Array2::zeros((order, order));
        let (mut size, mut coupling) = (0, 0.0);
        loop {
            for ((next, current), x) in next.iter_mut().zip(&current).zip(&scaled) {
                *next = x * current - coupling * *next;
            }
            let diagonal = dot(&next, &current);
            add_scaled(&mut next, -diagonal, &current);
            let exhausted = 1e-13 * (diagonal.abs() + coupling);
            coupling = dot(&next, &next).sqrt();
            jacobi[(size, size)] = diagonal;
            size += 1;
            if size == order || coupling <= exhausted {
                break;
            }
            (jacobi[(size, size - 1)], jacobi[(size - 1, size)]) = (coupling, coupling);
            next.iter_mut().for_each(|value| *value /= coupling);
            std::mem::swap(&mut current, &mut next);
        }
        let jacobi = Array2::from_shape_fn((size, size), |index| jacobi[index]);
        let (values, vectors) = symmetric_eigen(jacobi.view())?;
        self.extend((0..size).map(|i| {
            ((centre + width * values[i]).max(low).min(high), mass * vectors[(0, i)].powi(2))
        }));
        Ok(())
    }

    /// The same rule with weights that sum to 1.
    pub fn normalized(mut self) -> Self {
        let mass: f64 = self.weights.iter().sum();
        self.weights.iter_mut().for_each(|weight| *weight /= mass);
        self
    }
}

/// The ends of `pieces` equal pieces of [low, high].
pub fn even_edges(low: f64, high: f64, pieces: usize) -> impl Iterator<Item = f64> {
    (0..pieces).map(move |i| low + (high - low) * (i as f64 / pieces as f64)).chain([high])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moment(rule: &Rule, power: usize) -> f64 {
        rule.pairs().map(|(node, weight)| weight * node.powi(power as i32)).sum()
    }

    #[test]
    fn legendre_rules_are_exact_to_their_degree() {
        for order in [1, 2, 7, 40, 250] {
            let rule = Rule::legendre(order);
            for power in 0..2 * order {
                assert!((moment(&rule, power) * (power + 1) as f64 - 1.0).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn compression_keeps_the_moments() {
        let mut full = Rule::default();
        full.extend((1..=500).map(|i| ((f64::from(i) / 500.0).powi(3), f64::from(i % 7))));
        for order in [1, 5, 32] {
            let mut short = Rule::default();
            short.extend_compressed(&full.nodes, &full.weights, order).unwrap();
            assert_eq!(short.nodes.len(), order);
            for power in 0..2 * order {
                assert!((moment(&short, power) / moment(&full, power) - 1.0).abs() < 1e-12);
            }
        }
    }
}
