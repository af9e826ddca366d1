//! The charts, kustomizations and tests among some files, and the part that each file plays in them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::assertions::{Assertions, CHAINSAW_FILES};
use super::chart::{self, CHART_FILE};
use super::kustomization::{self, Kustomization, is_kustomization};
use super::{Reason, as_reached_from, real, walk};

/// A chart or a kustomization, identified by the file that defines it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Package {
    /// A Helm chart. `values` is an extra values file that overrides the chart's own.
    Chart {
        file: PathBuf,
        values: Option<PathBuf>,
    },
    Kustomization {
        file: PathBuf,
    },
}

/// The role of each file in charts, kustomizations and tests. All paths are canonical, except those in `packages`.
pub(super) struct Layout {
    /// The packages that can be rendered on their own.
    pub packages: Vec<Package>,
    charts: HashSet<PathBuf>,
    /// Each patch, and a kustomization that applies it.
    patches: HashMap<PathBuf, PathBuf>,
    /// The patches and resources of the kustomizations among the packages.
    built: HashSet<PathBuf>,
    assertions: Assertions,
}

impl Package {
    pub fn file(&self) -> &Path {
        let (Self::Chart { file, .. } | Self::Kustomization { file }) = self;
        file
    }

    pub fn folder(&self) -> &Path {
        self.file().parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    /// A key that is the same whichever path the package was reached by.
    pub fn identity(&self) -> (PathBuf, Option<PathBuf>) {
        match self {
            Self::Chart { file, values } => (real(file), values.clone()),
            Self::Kustomization { file } => (real(file), None),
        }
    }
}

impl Layout {
    pub fn of(files: &[PathBuf]) -> Self {
        // A file counts as a patch even if its kustomization is excluded, or lies above the folder being walked.
        let real_files: Vec<_> = files.iter().map(|file| real(file)).collect();
        let folders: BTreeSet<_> = real_files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        let mut patches = HashMap::new();
        let mut tests = Vec::new();
        for folder in folders {
            if let Some(file) = kustomization::file_in(folder) {
                for patch in Kustomization::read(&file).patch_files() {
                    patches.insert(patch, file.clone());
                }
            }
            tests.extend(CHAINSAW_FILES.map(|name| folder.join(name)));
        }
        let mut layout = Self {
            packages: Vec::new(),
            charts: HashSet::new(),
            patches,
            built: HashSet::new(),
            assertions: Assertions::of(&tests),
        };
        for file in files {
            if is_kustomization(file) {
                layout.add_kustomization(file);
            } else if file.ends_with(CHART_FILE) {
                let folder = real(&file.with_file_name("."));
                if chart::outermost(&folder) == folder {
                    layout.add_chart(file, None);
                }
            }
        }
        layout
    }

    /// Adds the package that `file` is a template, a file of values or a patch of.
    pub fn add_package_of(&mut self, file: &Path) {
        let real_file = real(file);
        if let Some(kustomization) = self.patches.get(&real_file) {
            return self.add_kustomization(&as_reached_from(file, kustomization));
        }
        let is_values = chart::is_values(&real_file);
        let Some(own) = chart::of_template(&real_file).or(if is_values { real_file.parent() } else { None }) else {
            return;
        };
        let outermost = chart::outermost(own);
        let is_extra_values = is_values && own == outermost && walk::is_yaml(file) && !file.ends_with("values.yaml");
        self.add_chart(&as_reached_from(file, &outermost.join(CHART_FILE)), is_extra_values.then(|| real_file.clone()));
    }

    /// Why `file` cannot be judged as it is.
    pub fn reason_to_pass_over(&self, file: &Path) -> Option<Reason> {
        let file = real(file);
        if chart::of_template(&file).is_some() {
            Some(Reason::ChartTemplate)
        } else if chart::is_values(&file) {
            Some(Reason::Unrelated)
        } else if self.patches.contains_key(&file) {
            Some(Reason::KustomizePatch)
        } else if self.assertions.contain(&file) {
            Some(Reason::TestAssertion)
        } else {
            None
        }
    }

    /// Whether what `file` holds is in the output of one of the packages.
    pub fn renders(&self, file: &Path) -> bool {
        let file = real(file);
        self.built.contains(&file)
            || chart::of_template(&file).is_some_and(|chart| self.charts.contains(chart::outermost(chart)))
    }

    fn add_chart(&mut self, file: &Path, values: Option<PathBuf>) {
        let folder = real(&file.with_file_name("."));
        if !chart::is_library(&folder) {
            self.packages.push(Package::Chart { file: file.to_owned(), values });
        }
        self.charts.insert(folder);
    }

    fn add_kustomization(&mut self, file: &Path) {
        let kustomization = Kustomization::read(file);
        self.built.extend(kustomization.patch_files());
        if !kustomization.is_component() {
            self.built.extend(kustomization.resources());
            self.packages.push(Package::Kustomization { file: file.to_owned() });
        }
    }
}
