/// In the `impl` of a server, declares the call that names each kind of object. Each line is
/// `"a noun" in path.to.table: HandleType, function_name;`, and `Result<()>` must be in scope.
#[macro_export]
macro_rules! labels {
    ($($noun:literal in $($table:ident).+: $handle:ty, $label:ident;)+) => {$(
        #[doc = concat!("Names ", $noun, " in errors and reports.")]
        pub fn $label(&mut self, handle: $handle, label: impl Into<std::sync::Arc<str>>) -> Result<()> {
            Ok(self.$($table).+.set_label(handle, label)?)
        }
    )+};
}
