//! What an episode fetched, was shown and calculated, laid out to be searched.

pub mod company;
pub mod index;
pub mod material;
pub mod place;
