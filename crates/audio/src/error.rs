/// A refused call. It has changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AudioError {
    /// A handle names no object, or a table is full. A voice's goes stale when it ends.
    #[error(transparent)]
    Handle(#[from] ridge_handle::HandleError),
    /// An argument is out of range.
    #[error(transparent)]
    Invalid(#[from] ridge_data::Invalid),
}

impl AudioError {
    /// What sort of error it is.
    pub fn kind(&self) -> ridge_data::ErrorKind {
        match self {
            Self::Handle(error) => error.into(),
            Self::Invalid(error) => error.kind(),
        }
    }
}
