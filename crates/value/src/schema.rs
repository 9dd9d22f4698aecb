//! What a game says about the history of one of its types, and reading by it.

use std::any::type_name;
use std::sync::{Arc, OnceLock};

use ridge_data::{ErrorKind, Invalid, require};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::audit::read_audited;
use crate::defaults::Defaults;
use crate::difference::{is_equivalent, path_of_difference};
use crate::error::{Cause, ValueError};
use crate::format::Encoding;
use crate::item::StoredItem;
use crate::reader::{ReadOptions, read};
use crate::writer::{encode_into, encode_with_sample};

type Conversion<T> = Arc<dyn Fn(&[u8], ReadOptions) -> Result<T, ValueError> + Send + Sync>;

/// How stored values of `T` are read: its version, its migrations and the fields that it has dropped.
pub struct Schema<T> {
    version: u32,
    /// Each with the version that it reads.
    migrations: Vec<(u32, Conversion<T>)>,
    dropped: Vec<String>,
    /// Found when the first value is read, and shared by clones.
    defaults: Arc<OnceLock<Option<Defaults>>>,
}

impl<T> Clone for Schema<T> {
    fn clone(&self) -> Self {
        Self {
            version: self.version,
            migrations: self.migrations.clone(),
            dropped: self.dropped.clone(),
            defaults: self.defaults.clone(),
        }
    }
}

impl<T> Default for Schema<T> {
    fn default() -> Self {
        Self { version: 1, migrations: Vec::new(), dropped: Vec::new(), defaults: Arc::default() }
    }
}

impl<T: Serialize + DeserializeOwned + Default + 'static> Schema<T> {
    /// Version 1, with no migrations. Values that were stored with no version count as version 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the version under which values are stored from now on.
    #[must_use]
    pub fn version(mut self, version: u32) -> Self {
        self.version = version;
        self
    }

    /// Reads values that were stored under version `from` as `Old`, and converts them. `Old` has no `Default` to draw
    /// on; the other rules are the same.
    #[must_use]
    pub fn migrate<Old: DeserializeOwned + 'static>(
        mut self,
        from: u32,
        convert: impl Fn(Old) -> T + Send + Sync + 'static,
    ) -> Self {
        self.migrations.push((from, Arc::new(move |bytes, options| Ok(convert(read(bytes, options)?.value)))));
        self
    }

    /// Discards a stored field that the type no longer has, in any version. The path is as errors print it, such as
    /// `gold` or `items[].weight`.
    #[must_use]
    pub fn dropped(mut self, path: &str) -> Self {
        self.dropped.push(path.into());
        self.defaults = Arc::default();
        self
    }

    /// The version to store beside new values.
    pub fn current_version(&self) -> u32 {
        self.version
    }

    /// Refuses a version of 0, a migration from a version that is not older or has one already, and an empty path.
    pub fn check(&self) -> Result<(), Invalid> {
        let name = type_name::<T>();
        let version = self.version;
        require!(version > 0, "{name} has version 0, but versions start at 1");
        for (index, (from, _)) in self.migrations.iter().enumerate() {
            require!(
                (1..version).contains(from),
                "{name} has a migration from version {from}, which is not one before its version, {version}"
            );
            let is_first = self.migrations[..index].iter().all(|(earlier, _)| earlier != from);
            require!(is_first, "{name} has two migrations from version {from}");
        }
        require!(self.dropped.iter().all(|path| !path.is_empty()), "{name} drops a field with an empty path");
        Ok(())
    }

    /// Appends a value as [`encode_into`] does, and reads it back to prove that it loads as itself. One that would not
    /// load, or would then encode differently, is refused with the path of the field.
    ///
    /// Only the first 64 bytes of a byte list are read back, unless the type objects to that.
    pub fn encode_into(&self, value: &T, buffer: &mut Vec<u8>) -> Result<(), Invalid> {
        let start = buffer.len();
        let sample = encode_with_sample(value, buffer)?;
        if sample.is_some_and(|sample| self.check_round_trip(&sample).is_ok()) {
            return Ok(());
        }
        let checked = self.check_round_trip(&buffer[start..]);
        if checked.is_err() {
            buffer.truncate(start);
        }
        checked
    }

    fn check_round_trip(&self, bytes: &[u8]) -> Result<(), Invalid> {
        let altered = |path: String| ValueError::new(Cause::Altered).at(path).into_invalid(ErrorKind::BadArgument);
        let loaded = match self.read_current(bytes, ReadOptions::new(Encoding::Native, &self.dropped)) {
            Ok(loaded) => loaded,
            // The advice for a changed type would mislead here.
            Err(error) if matches!(error.cause(), Cause::Unclaimed | Cause::Merged) => {
                return Err(altered(error.path().into()));
            }
            Err(error) => return Err(Invalid::over_limit(format!("the value could not be read back: {error}"))),
        };
        let mut again = Vec::with_capacity(bytes.len());
        encode_into(&loaded, &mut again)?;
        if again == bytes {
            return Ok(());
        }
        let saved = StoredItem::root(bytes)?;
        let again = StoredItem::root(&again)?;
        if is_equivalent(&saved, &again) { Ok(()) } else { Err(altered(path_of_difference(saved, again))) }
    }

    /// Reads a value that was stored under `version`. A newer version is an error, as is an older with no migration.
    pub fn decode(&self, bytes: &[u8], encoding: Encoding, version: u32) -> Result<T, Invalid> {
        let options = ReadOptions::new(encoding, &self.dropped);
        let current = self.version;
        if version == current {
            return Ok(self.read_current(bytes, options)?);
        }
        require!(version < current, BadFile, "it is stored as version {version}, but this game has version {current}");
        let Some((_, convert)) = self.migrations.iter().find(|(from, _)| *from == version) else {
            return Err(Invalid::bad_file(format!(
                "it is stored as version {version}, and this game has version {current}: \
                 add `.migrate({version}, |old: Old| …)` to its schema"
            )));
        };
        convert(bytes, options).map_err(|error| Invalid::from(error).within(format_args!("as version {version}")))
    }

    fn read_current(&self, bytes: &[u8], options: ReadOptions) -> Result<T, ValueError> {
        let Some(defaults) = self.defaults.get_or_init(|| Defaults::of::<T>(&self.dropped)) else {
            return read_audited(bytes, options);
        };
        if !defaults.has_optional_fields {
            match read_audited(bytes, options) {
                Err(error) if matches!(error.cause(), Cause::MissingField(_) | Cause::WrongType(_)) => {}
                outcome => return outcome,
            }
        }
        read_audited(&defaults.fill(bytes, options.encoding)?, options)
    }
}
