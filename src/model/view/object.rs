//! The macro that declares the kinds' types.

/// Declares object types. Each gets a view with one method a field, and a [`Schema`](super::schema::Schema).
///
/// A field is `method "jsonKey": Type [attributes]`. The key is left out where it equals the method's name, and the
/// attributes are the builder methods of [`Property`](super::schema::Property).
macro_rules! objects {
    ($(
        $(#[$doc:meta])*
        $name:ident {$(
            $method:ident $($key:literal)?: $type:ident $(<$item:ident>)?
            $([$($attribute:ident $(($argument:expr))?),* $(,)?])?,
        )*}
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'a>($crate::model::Node<'a>);

        impl<'a> $name<'a> {$(
            #[inline]
            pub fn $method(self) -> $type<'a $(, $item<'a>)?> {
                $crate::model::Field::view(self.0.child(objects!(@key $method $($key)?)))
            }
        )*}

        impl<'a> $crate::model::Field<'a> for $name<'a> {
            const SCHEMA: &'static $crate::model::view::schema::Schema = &$crate::model::view::schema::Schema::Object(&[$(
                $crate::model::view::schema::Property::new(
                    objects!(@key $method $($key)?),
                    <$type<'static $(, $item<'static>)?> as $crate::model::Field<'static>>::SCHEMA,
                )
                $($(.$attribute($($argument)?))*)?
            ),*]);

            #[inline]
            fn view(node: $crate::model::Node<'a>) -> Self {
                Self(node)
            }

            #[inline]
            fn node(self) -> $crate::model::Node<'a> {
                self.0
            }
        }
    )*};
    (@key $method:ident) => { stringify!($method) };
    (@key $method:ident $key:literal) => { $key };
}

pub(in crate::model) use objects;
