//! SV-COMP's own files: task definitions, properties and sets.

mod property;
mod sets;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub(crate) use property::ERROR_FUNCTIONS;
pub use property::Property;
pub use sets::find_tasks;

use crate::error::Error;
use crate::files::{self, MIB};
use crate::words::words;

words! {
    /// The widths of `long` and of pointers.
    DataModel {
        /// 32 bits: built with `-m32`.
        Ilp32 = "ILP32",
        /// 64 bits.
        Lp64 = "LP64",
    }
}

words! {
    /// The verdict that a task gives, or that follows from it for a law.
    Expected {
        /// No execution fails.
        True = "true",
        /// Some execution fails.
        False = "false",
        /// The task does not say.
        Unknown = "unknown",
    }
}

/// A task-definition file, with its globs expanded and its properties read.
pub(crate) struct Task {
    pub sha256: String,
    pub inputs: Vec<PathBuf>,
    pub properties: Vec<TaskProperty>,
    pub language: Option<String>,
    pub data_model: Option<String>,
    /// Files that it names and that are missing.
    pub problems: Vec<String>,
}

pub(crate) struct TaskProperty {
    /// The file's name without `.prp`.
    pub name: String,
    pub sha256: String,
    /// What the file says, or why no law implies it.
    pub property: Result<Property, String>,
    pub verdict: Expected,
    pub subproperty: Option<String>,
}

#[derive(Deserialize)]
struct Definition {
    format_version: Option<String>,
    input_files: Option<Globs>,
    required_files: Option<Globs>,
    properties: Option<Vec<Listed>>,
    options: Option<Options>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a file name or a list of file names")]
enum Globs {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
struct Listed {
    /// A glob that matches one file.
    property_file: String,
    expected_verdict: Option<bool>,
    subproperty: Option<String>,
}

#[derive(Default, Deserialize)]
struct Options {
    language: Option<String>,
    data_model: Option<String>,
}

impl Task {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = files::read(path, MIB)?;
        let definition: Definition =
            serde_saphyr::from_str(files::text(path, &bytes)?).map_err(|error| {
                Error::invalid(
                    path,
                    format!("not a task definition in YAML: {}", error.without_snippet()),
                )
            })?;
        let folder = path.parent().unwrap_or(Path::new(""));

        let mut problems = Vec::new();
        match definition.format_version.as_deref() {
            Some("1.0" | "2.0" | "2.1") => {}
            Some(other) => problems.push(format!("format_version is {other:?}, not 2.0 or 2.1")),
            None => problems.push("it has no format_version".to_owned()),
        }
        let before = problems.len();
        let inputs = expand(folder, "input", definition.input_files, &mut problems);
        if inputs.is_empty() && problems.len() == before {
            problems.push("it lists no input_files".to_owned());
        }
        expand(folder, "required", definition.required_files, &mut problems);
        let listed = definition.properties.unwrap_or_default();
        let properties = listed
            .into_iter()
            .map(|listed| TaskProperty::read(folder, listed, &mut problems))
            .collect();
        let Options {
            language,
            data_model,
        } = definition.options.unwrap_or_default();
        Ok(Self {
            sha256: files::sha256(&bytes),
            inputs,
            properties,
            language,
            data_model,
            problems,
        })
    }

    /// The property called `wanted`, or else the first that a law implies.
    pub fn choose(&self, wanted: Option<&str>) -> Result<(&TaskProperty, Property), String> {
        let is_wanted = |listed: &&TaskProperty| {
            wanted.is_none_or(|name| listed.name == name.trim_end_matches(".prp"))
        };
        let mut reasons = Vec::new();
        for listed in self.properties.iter().filter(is_wanted) {
            match &listed.property {
                Ok(property) => return Ok((listed, *property)),
                Err(reason) => reasons.push(format!("{} {reason}", listed.name)),
            }
        }
        const SHOWN: usize = 4;
        if reasons.len() > SHOWN {
            reasons[SHOWN] = format!("and {} more", reasons.len() - SHOWN);
            reasons.truncate(SHOWN + 1);
        }
        Err(match wanted {
            _ if !reasons.is_empty() => format!("no supported property: {}", reasons.join("; ")),
            Some(name) => {
                let names: Vec<_> = self
                    .properties
                    .iter()
                    .map(|listed| listed.name.as_str())
                    .collect();
                format!("it has no property {name}, only: {}", names.join(", "))
            }
            None => "no supported property: it lists none".to_owned(),
        })
    }

    /// Every law claims reachability, memory safety and no overflow at once, so any of them can make it false.
    pub fn law_verdict(&self, chosen: &TaskProperty) -> Expected {
        let breaks_law = |listed: &TaskProperty| match listed.property {
            Ok(Property::UnreachCall | Property::NoOverflow) => true,
            Ok(Property::ValidMemsafety) => matches!(
                listed.subproperty.as_deref(),
                Some("valid-deref" | "valid-free")
            ),
            Ok(Property::ValidMemcleanup) => chosen.property == listed.property,
            Err(_) => false,
        };
        if self
            .properties
            .iter()
            .any(|listed| listed.verdict == Expected::False && breaks_law(listed))
        {
            Expected::False
        } else if chosen.verdict == Expected::True {
            Expected::True
        } else {
            Expected::Unknown
        }
    }
}

impl TaskProperty {
    fn read(folder: &Path, listed: Listed, problems: &mut Vec<String>) -> Self {
        let path = match sets::matches(folder, &listed.property_file).as_deref() {
            Ok([path]) => path.clone(),
            Ok(_) => {
                problems.push(format!(
                    "{:?} matches more than one property file",
                    listed.property_file
                ));
                folder.join(&listed.property_file)
            }
            // Reading it gives the reason.
            Err(_) => folder.join(&listed.property_file),
        };
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .trim_end_matches(".prp")
            .to_owned();
        let read = files::read(&path, MIB).and_then(|bytes| {
            Ok((
                files::sha256(&bytes),
                Property::classify(files::text(&path, &bytes)?),
            ))
        });
        let (sha256, property) =
            read.unwrap_or_else(|error| (String::new(), Err(format!("cannot be read: {error}"))));
        // Passing over it could change the default property, or drop the verdict that makes the law false.
        let is_damaged =
            |why: &&String| !why.starts_with("is about") && listed.expected_verdict.is_some();
        if let (Some(why), Ok(_)) = (
            property.as_ref().err().filter(is_damaged),
            name.parse::<Property>(),
        ) {
            problems.push(format!("the property file {name}.prp {why}"));
        }
        let verdict = match listed.expected_verdict {
            Some(true) => Expected::True,
            Some(false) => Expected::False,
            None => Expected::Unknown,
        };
        Self {
            name,
            sha256,
            property,
            verdict,
            subproperty: listed.subproperty,
        }
    }
}

fn expand(
    folder: &Path,
    role: &str,
    globs: Option<Globs>,
    problems: &mut Vec<String>,
) -> Vec<PathBuf> {
    let patterns = match globs {
        Some(Globs::One(pattern)) => vec![pattern],
        Some(Globs::Many(patterns)) => patterns,
        None => Vec::new(),
    };
    let mut found = Vec::new();
    for pattern in patterns {
        match sets::matches(folder, &pattern) {
            Ok(paths) => found.extend(paths),
            Err(why) => problems.push(format!("missing {role} file: {why}")),
        }
    }
    found.sort();
    found.dedup();
    found
}
