//! Loads ICU4X's compiled data. A locale that has no entry of its own gets its parent's, and at last the root's.

use icu_provider::prelude::*;

pub fn respond<M: DataMarker>(
    provider: &impl DataProvider<M>,
    attributes: &str,
    locale: &DataLocale,
) -> Option<DataResponse<M>> {
    let attributes = DataMarkerAttributes::try_from_str(attributes).ok()?;
    let id = DataIdentifierBorrowed::for_marker_attributes_and_locale(attributes, locale);
    let mut request = DataRequest { id, ..Default::default() };
    request.metadata.silent = true;
    provider.load(request).ok()
}

pub fn load<M: DataMarker>(
    provider: &impl DataProvider<M>,
    attributes: &str,
    locale: &DataLocale,
) -> Option<DataPayload<M>> {
    respond(provider, attributes, locale).map(|response| response.payload)
}

/// Whether a response has the root's data, for lack of the locale's own.
pub fn is_from_root<M: DataMarker>(response: &DataResponse<M>) -> bool {
    response.metadata.locale.is_some_and(|locale| locale.is_unknown())
}
