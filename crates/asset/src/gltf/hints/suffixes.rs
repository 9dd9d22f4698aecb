//! Godot's suffixes on the names of nodes and meshes.

/// What a name asks for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NameSuffix {
    Col,
    ColOnly,
    ConvCol,
    ConvColOnly,
    Rigid,
    NavMesh,
    OccOnly,
    NoImp,
}

const WORDS: [(&str, NameSuffix); 8] = [
    ("col", NameSuffix::Col),
    ("colonly", NameSuffix::ColOnly),
    ("convcol", NameSuffix::ConvCol),
    ("convcolonly", NameSuffix::ConvColOnly),
    ("rigid", NameSuffix::Rigid),
    ("navmesh", NameSuffix::NavMesh),
    ("occonly", NameSuffix::OccOnly),
    ("noimp", NameSuffix::NoImp),
];

impl NameSuffix {
    /// A suffix ends a name, after `-`, `_` or `$`. After `$` it can also be anywhere else in the name.
    pub fn of(name: &str) -> Option<Self> {
        // Tools number their copies, as in "Crate-rigid.001" or "Crate-rigid_2", and a trailing space is invisible.
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c.is_whitespace() || c == '.' || c == '_');
        if let Some((_, last_word)) = name.rsplit_once(['-', '_', '$'])
            && let Some(suffix) = Self::from_word(last_word)
        {
            return Some(suffix);
        }
        name.split('$').skip(1).find_map(|rest| Self::from_word(rest.split(|c: char| !c.is_alphabetic()).next()?))
    }

    fn from_word(word: &str) -> Option<Self> {
        WORDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(word)).map(|&(_, suffix)| suffix)
    }
}
