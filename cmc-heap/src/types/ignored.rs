//! The fields and statics that the user has left out of a state's identity.

use std::ops::Range;
use std::sync::Arc;

use super::dwarf::Types;
use super::model::{Kind, Member, Type};

#[derive(Default)]
pub struct Ignored {
    /// Each struct with the name of its field.
    fields: Vec<(Arc<Type>, String)>,
    /// Parts of the statics.
    pub statics: Vec<Range<usize>>,
}

impl Ignored {
    /// Fails at a name that stands for nothing, which would otherwise go unnoticed.
    pub fn new(
        names: &[String],
        mut types: Option<&mut Types>,
        variables: &[(String, Range<usize>)],
    ) -> Result<Self, String> {
        let mut ignored = Self::default();
        for name in names {
            let before = ignored.fields.len() + ignored.statics.len();
            if let Some((owner, field)) = name.split_once('.') {
                let owners = types
                    .as_mut()
                    .map(|it| it.named(owner.trim_start_matches("struct ")))
                    .unwrap_or_default();
                let owners = owners.into_iter().filter(|it| {
                    it.members()
                        .iter()
                        .any(|it| it.name == field && !matches!(it.of.kind, Kind::Bits(_)))
                });
                ignored
                    .fields
                    .extend(owners.map(|it| (it, field.to_owned())));
            } else {
                // A compiler adds a number to the name of a function's static.
                let is_named = |it: &str| it.split(['.', ':']).any(|part| part == name);
                ignored.statics.extend(
                    variables
                        .iter()
                        .filter(|it| is_named(&it.0))
                        .map(|it| it.1.clone()),
                );
            }
            if ignored.fields.len() + ignored.statics.len() == before {
                return Err(format!(
                    "`ignore` names `{name}`, which is neither a `Type.field` in the debug information nor a writable static"
                ));
            }
        }
        // Each file that uses a type describes it again.
        ignored
            .fields
            .sort_by(|a, b| (&a.1, &a.0.name, a.0.size).cmp(&(&b.1, &b.0.name, b.0.size)));
        ignored
            .fields
            .dedup_by(|a, b| a.1 == b.1 && is_same(&a.0, &b.0));
        Ok(ignored)
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty() && self.statics.is_empty()
    }

    #[inline]
    pub fn has(&self, owner: &Type, member: &Member) -> bool {
        self.fields
            .iter()
            .any(|(it, field)| *field == member.name && is_same(it, owner))
    }

    /// The struct with an ignored field that a block could be, if nothing else tells its type.
    pub fn owner_of_size(&self, size: usize) -> Option<Arc<Type>> {
        self.fields
            .iter()
            .find(|it| it.0.size == size)
            .map(|it| it.0.clone())
    }
}

fn is_same(a: &Type, b: &Type) -> bool {
    (&a.name, a.size) == (&b.name, b.size)
        && a.members()
            .iter()
            .map(|it| &it.name)
            .eq(b.members().iter().map(|it| &it.name))
}
