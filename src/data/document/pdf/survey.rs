//! Measures all that drawing a page can make the library decode, before it is drawn. Images and
//! attachments are never decoded, so they are not counted.

use foldhash::HashSet;
use hayro_interpret::hayro_syntax::object::{
    Array, Dict, MaybeRef, Name, Object, ObjectIdentifier, Stream,
};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::xref::XRef;

use super::{costs, filters};
use crate::data::document::{ReadError, limits};

/// What a drawing carries for other programs.
const NEVER_DRAWN: [&[u8]; 5] = [b"Metadata", b"PieceInfo", b"AF", b"OPI", b"Ref"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// A list of images and forms, by name.
    XObjects,
    XObject,
    /// A font's map of characters, which is read again for each font that names it.
    CharacterMap,
    Other,
}

pub struct Survey<'a> {
    xref: &'a XRef,
    pending: Vec<(MaybeRef<Object<'a>>, Role)>,
    seen: HashSet<(ObjectIdentifier, Role)>,
    /// Where the pages' own lists of resources stand in memory, since pages share them.
    seen_lists: HashSet<(*const u8, Role)>,
    bytes: usize,
    widths: usize,
    /// The decoded bytes of the largest form so far.
    pub largest_form: usize,
}

impl<'a> Survey<'a> {
    /// `bytes` have been decoded already.
    pub fn new(xref: &'a XRef, bytes: usize) -> Self {
        Self {
            xref,
            pending: Vec::new(),
            seen: HashSet::default(),
            seen_lists: HashSet::default(),
            bytes,
            widths: 0,
            largest_form: 0,
        }
    }

    pub fn add_page(&mut self, page: &Page<'a>) -> Result<(), ReadError> {
        self.add_contents(page)?;
        let resources = page.resources();
        self.push_list(&resources.x_objects, Role::XObjects);
        for list in [
            &resources.fonts,
            &resources.ext_g_states,
            &resources.color_spaces,
            &resources.patterns,
            &resources.shadings,
        ] {
            self.push_list(list, Role::Other);
        }
        if let Some(annotations) = page.raw().get::<Array>("Annots") {
            for annotation in annotations.iter::<Dict>() {
                self.push_entry(&annotation, "AP");
            }
        }
        while let Some((entry, role)) = self.pending.pop() {
            if let Some(object) = self.unless_seen(entry, role) {
                self.add_object(&object, role)?;
            }
            limits::check(self.pending.len(), limits::PDF_OBJECTS, "objects")?;
        }
        Ok(())
    }

    fn add_contents(&mut self, page: &Page<'a>) -> Result<(), ReadError> {
        // The usual stream is too short to do harm, and decoding it twice would take time.
        let mut unmeasured = 0;
        let mut measured = self.bytes;
        let mut admit = |stream: Stream| match filters::largest_size(&stream) {
            Some(size) if size <= filters::UNMEASURED_BYTES - unmeasured => {
                unmeasured += size;
                Ok(())
            }
            _ => {
                measured += filters::decode(&stream)?.len();
                limits::check_size(measured)
            }
        };
        match page.raw().get::<Object>("Contents") {
            Some(Object::Stream(stream)) => admit(stream)?,
            Some(Object::Array(parts)) => {
                for part in parts.raw_iter().filter_map(|part| part.as_obj_ref()) {
                    if let Some(stream) = self.xref.get::<Stream>(part.into()) {
                        admit(stream)?;
                    }
                }
            }
            _ => {}
        }
        let content = page.page_stream().unwrap_or_default();
        self.add_bytes(content.len())?;
        costs::check_instructions(content)
    }

    fn add_bytes(&mut self, bytes: usize) -> Result<(), ReadError> {
        self.bytes += bytes;
        limits::check_size(self.bytes)
    }

    fn push_list(&mut self, list: &Dict<'a>, role: Role) {
        if self.seen_lists.insert((list.data().as_ptr(), role)) {
            self.pending
                .push((MaybeRef::NotRef(Object::Dict(list.clone())), role));
        }
    }

    fn push_entry(&mut self, dict: &Dict<'a>, key: &str) {
        if let Some(entry) = dict.get_raw::<Object>(key) {
            self.pending.push((entry, Role::Other));
        }
    }

    fn unless_seen(&mut self, entry: MaybeRef<Object<'a>>, role: Role) -> Option<Object<'a>> {
        let id: ObjectIdentifier = match entry {
            MaybeRef::NotRef(object) => return Some(object),
            MaybeRef::Ref(reference) => reference.into(),
        };
        if role == Role::CharacterMap
            && let Some(stream) = self.xref.get::<Stream>(id)
        {
            return Some(Object::Stream(stream));
        }
        self.seen.insert((id, role)).then(|| self.xref.get(id))?
    }

    fn add_object(&mut self, object: &Object<'a>, role: Role) -> Result<(), ReadError> {
        costs::check_colours(object)?;
        match object {
            Object::Array(array) => {
                let parts = array
                    .raw_iter()
                    .filter(can_lead_on)
                    .take(limits::PDF_OBJECTS + 1);
                self.pending.extend(parts.map(|part| (part, Role::Other)));
            }
            Object::Dict(dict) => self.add_dictionary(dict, role, &[])?,
            Object::Stream(stream) => self.add_stream(stream, role)?,
            _ => {}
        }
        Ok(())
    }

    fn add_dictionary(
        &mut self,
        dict: &Dict<'a>,
        role: Role,
        skipped: &[&[u8]],
    ) -> Result<(), ReadError> {
        let kind = dict.get::<Name>("Type");
        if matches!(kind.as_deref(), Some(b"Page" | b"Pages" | b"Catalog")) {
            return Ok(());
        }
        self.widths = self.widths.saturating_add(costs::width_count(dict));
        limits::check(self.widths, limits::PDF_WIDTHS, "widths in its fonts")?;
        for (key, entry) in dict.entries() {
            let entry_role = match &*key {
                _ if role == Role::XObjects => Role::XObject,
                key if skipped.contains(&key) || !can_lead_on(&entry) => continue,
                b"XObject" => Role::XObjects,
                b"ToUnicode" | b"Encoding" => Role::CharacterMap,
                _ => Role::Other,
            };
            self.pending.push((entry, entry_role));
        }
        Ok(())
    }

    fn add_stream(&mut self, stream: &Stream<'a>, role: Role) -> Result<(), ReadError> {
        let dict = stream.dict();
        if role == Role::XObject && dict.get::<Name>("Subtype").as_deref() == Some(b"Image") {
            self.push_entry(dict, "ColorSpace");
            self.push_entry(dict, "CS");
            return Ok(());
        }
        let decoded = filters::decode(stream)?;
        self.add_bytes(decoded.len())?;
        costs::check_mesh(dict, decoded.len())?;
        if dict.contains_key("BBox") {
            self.largest_form = self.largest_form.max(decoded.len());
            costs::check_instructions(&decoded)?;
        }
        match role {
            Role::CharacterMap => Ok(()),
            _ => self.add_dictionary(dict, Role::Other, &NEVER_DRAWN),
        }
    }
}

fn can_lead_on(entry: &MaybeRef<Object>) -> bool {
    matches!(
        entry,
        MaybeRef::Ref(_) | MaybeRef::NotRef(Object::Array(_) | Object::Dict(_) | Object::Stream(_))
    )
}
