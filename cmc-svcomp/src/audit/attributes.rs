//! What GNU attributes say of a declaration.

use super::Obstacle;
use super::types::{Kind, Type};

#[derive(Clone, Default)]
pub(super) struct Attributes {
    pub never_returns: Option<Obstacle>,
    pub promise: Option<Obstacle>,
    pub unknown: Option<Obstacle>,
}

impl Attributes {
    pub fn add(&mut self, other: &Self) {
        self.never_returns = self.never_returns.take().or(other.never_returns.clone());
        self.promise = self.promise.take().or(other.promise.clone());
        self.unknown = self.unknown.take().or(other.unknown.clone());
    }

    /// The obstacle, for anything but a function of the library.
    pub fn obstacle(&self) -> Option<Obstacle> {
        self.unknown.clone().or(self.promise.clone())
    }

    /// The type of something that is no function.
    pub fn applied_to(&self, ty: Type) -> Type {
        self.obstacle()
            .or(self.never_returns.clone())
            .map_or(ty, |obstacle| Kind::Unknown(obstacle).into())
    }
}
