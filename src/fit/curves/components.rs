//! Fits the scores of a basis.

use crate::curves::{Basis, Curves, Errors, rows_without, score_table};
use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::fit::{FitSettings, Outliers, Transform, fit_one, many};
use crate::numeric::exec::Exec;
use std::ops::Range;
use std::sync::Arc;

/// The runs that a basis is fitted to.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub exec: &'a Exec<'a>,
    pub runs: &'a Arc<Runs>,
    /// The rising rows that are left out.
    pub without: &'a [usize],
    pub settings: &'a FitSettings,
}

impl Sample<'_> {
    pub fn rows(&self) -> Vec<usize> {
        rows_without(self.without, self.runs.x.nrows())
    }

    /// The table of the scores.
    pub fn table(&self, basis: &Basis) -> Result<Arc<Runs>> {
        let rows = self.rows();
        score_table(self.runs, &rows, basis.project(self.exec, (self.runs, &rows))?.0)
    }

    /// The emulators of some columns of such a table.
    pub fn fit(
        &self,
        table: &Arc<Runs>,
        columns: Range<usize>,
        outliers: Outliers,
    ) -> Result<Vec<Emulator>> {
        let settings = FitSettings {
            transform: Transform::None,
            outliers,
            output_grid: None,
            ..self.settings.clone()
        };
        let sites = table.sites.nrows();
        // Fits to many runs take turns, so that memory holds the blocks of just one.
        let each =
            if many::is_wanted(&settings, sites) { 0.0 } else { 1e4 * (sites * sites) as f64 };
        self.exec.map(each * columns.len() as f64, columns, |k| {
            fit_one(self.exec, (table, k), &settings)
        })
    }

    /// The model of the emulators of a basis's scores, with its errors measured.
    pub fn assemble(&self, basis: Basis, components: Vec<Emulator>) -> Result<Curves> {
        let (runs, outliers, errors) =
            (self.runs.clone(), self.without.into(), Errors::none(0, 1)?);
        let mut curves = Curves {
            runs,
            outliers,
            basis,
            components: components.into(),
            errors,
            inherited: 0,
            sds: Default::default(),
        };
        curves.errors = curves.measure(self.exec)?;
        Ok(curves)
    }

    /// The model in local shapes that span the leading `count` of a basis. No run is set aside for
    /// one score, which may be great in the only run that has some feature.
    pub fn model(&self, basis: &Basis, count: usize) -> Result<Curves> {
        let basis = basis.localised(self.exec, count)?;
        let components = self.fit(&self.table(&basis)?, 0..count, Outliers::Keep)?;
        self.assemble(basis, components)
    }

    /// The rows that the fit of the leading principal component sets aside.
    pub fn contradicted(&self, basis: &Basis) -> Result<Vec<usize>> {
        let (table, rows) = (self.table(&basis.leading(1)?)?, self.rows());
        let leading = self.fit(&table, 0..1, Outliers::Auto)?.remove(0);
        Ok(leading.omitted.outliers.iter().map(|&run| rows[run]).collect())
    }
}
