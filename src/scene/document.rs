//! Splits a scene file into entities, components and comments. Values stay text, so that a save
//! can write back what it does not understand or has not changed.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bevy::prelude::*;
use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::SceneFileError;

#[derive(Default)]
pub(crate) struct Document {
    pub path: PathBuf,
    /// With LF line ends and no byte-order mark.
    pub text: String,
    pub extensions: Extensions,
    /// The comments at the top of the file.
    pub header: Vec<String>,
    pub resources: Vec<Entry>,
    pub entities: Vec<EntityEntry>,
    /// The comments after the last value.
    pub footer: Vec<String>,
}

/// A component or a resource.
pub(crate) struct Entry {
    /// The comments before it, and the one at the end of its line.
    pub comments: Vec<String>,
    pub type_path: String,
    /// A range of the document's text.
    pub value: Range<usize>,
}

pub(crate) struct EntityEntry {
    /// The comments before it.
    pub comments: Vec<String>,
    /// Its id in the file, which is not its id in the world.
    pub id: Entity,
    /// Where the id is in the document's text.
    pub offset: usize,
    pub components: Vec<Entry>,
    /// The inspector deleted the entity, and has since despawned it.
    pub is_discarded: AtomicBool,
}

/// Marks an entity as part of a level, and tells what a file last held for it.
#[derive(Component, Clone, Default)]
pub(crate) struct Source {
    pub document: Arc<Document>,
    /// `None` for an entity that has not been in a file.
    pub index: Option<usize>,
    /// A copy has the components of its original, but needs an id of its own.
    pub is_copy: bool,
}

impl Source {
    pub fn new(document: &Arc<Document>, index: usize) -> Self {
        Self { document: document.clone(), index: Some(index), is_copy: false }
    }

    pub fn components(&self) -> &[Entry] {
        self.index.map_or(&[], |index| &self.document.entities[index].components)
    }

    /// The entity's own entry, which a copy does not have.
    pub fn entry(&self) -> Option<&EntityEntry> {
        Some(&self.document.entities[self.index.filter(|_| !self.is_copy)?])
    }
}

impl Document {
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, SceneFileError> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let mut document =
            Self { path: path.to_owned(), text: text.replace("\r\n", "\n"), ..default() };
        let text = &document.text;
        if is_malformed {
            let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(document.error(offset, "this is not UTF-8 text; save the file as UTF-8"));
        }
        if text.trim().is_empty() {
            return Err(document.error(0, "the file is empty"));
        }
        let syntax_error = |error| document.ron_error(0, error);
        let extensions = ron::Deserializer::from_str(text).map_err(syntax_error)?.extensions();
        let raw: RawScene = ron::from_str(text).map_err(syntax_error)?;

        let mut reader = Reader { document: &document, position: 0 };
        let header = reader.header();
        let resources = reader.entries(raw.resources)?;
        let mut entities = Vec::new();
        for (key, entity) in raw.entities.0 {
            let (id, offset, comments) = reader.key(key)?;
            let components = reader.entries(entity.components)?;
            entities.push(EntityEntry {
                comments,
                id,
                offset,
                components,
                is_discarded: default(),
            });
        }
        document.footer = reader.comments_before(text.len());
        Ok(Self { extensions, header, resources, entities, ..document })
    }

    pub fn value(&self, entry: &Entry) -> &str {
        &self.text[entry.value.clone()]
    }

    /// An error on the line that holds the byte at `offset`.
    pub fn error(&self, offset: usize, cause: impl ToString) -> SceneFileError {
        let line = self.text[..offset].matches('\n').count() + 1;
        SceneFileError::new(&self.path, Some(line), cause)
    }

    /// An error from parsing the part of the text that starts at `offset`.
    pub fn ron_error(&self, offset: usize, error: ron::error::SpannedError) -> SceneFileError {
        let message = error.code.to_string();
        // Debug builds append the types that reflection was inside. The line number is clearer.
        let mut result = self.error(offset, message.split(" (stack: ").next().unwrap_or_default());
        result.line = result.line.map(|line| line + error.span.start.line - 1);
        result
    }
}

#[derive(Deserialize)]
#[serde(rename = "World", deny_unknown_fields)]
struct RawScene<'a> {
    #[serde(borrow)]
    resources: RawMap<'a, &'a RawValue>,
    #[serde(borrow)]
    entities: RawMap<'a, RawEntity<'a>>,
}

#[derive(Deserialize)]
#[serde(rename = "Entity", deny_unknown_fields)]
struct RawEntity<'a> {
    #[serde(borrow)]
    components: RawMap<'a, &'a RawValue>,
}

/// A map that keeps its order and its repeated keys.
struct RawMap<'a, V>(Vec<(&'a RawValue, V)>);

impl<'de: 'a, 'a, V: Deserialize<'de>> Deserialize<'de> for RawMap<'a, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Pairs<P>(PhantomData<P>);
        impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for Pairs<(K, V)> {
            type Value = Vec<(K, V)>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a map")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                core::iter::from_fn(|| map.next_entry().transpose()).collect()
            }
        }
        deserializer.deserialize_map(Pairs::<(&RawValue, V)>(PhantomData)).map(Self)
    }
}

/// Visits keys and values in order. The text between them has no strings, so it is simple to find
/// the comments there.
struct Reader<'a> {
    document: &'a Document,
    position: usize,
}

impl Reader<'_> {
    fn header(&mut self) -> Vec<String> {
        let mut rest = self.document.text.trim_start();
        while let Some(length) = comment_length(rest) {
            rest = rest[length..].trim_start();
        }
        self.comments_before(self.document.text.len() - rest.len())
    }

    fn entries(&mut self, map: RawMap<&RawValue>) -> Result<Vec<Entry>, SceneFileError> {
        let mut entries: Vec<Entry> = Vec::new();
        for (key, value) in map.0 {
            let (type_path, offset, mut comments): (String, _, _) = self.key(key)?;
            if entries.iter().any(|entry| entry.type_path == type_path) {
                return Err(self.document.error(offset, format!("`{type_path}` is given twice")));
            }
            let (value, more_comments) = self.step_over(value);
            comments.extend(more_comments.into_iter().chain(self.comment_on_this_line()));
            entries.push(Entry { comments, type_path, value });
        }
        Ok(entries)
    }

    /// The key, its offset and the comments before it.
    fn key<K: DeserializeOwned>(
        &mut self,
        raw: &RawValue,
    ) -> Result<(K, usize, Vec<String>), SceneFileError> {
        let (range, comments) = self.step_over(raw);
        let key = ron::from_str(&self.document.text[range.clone()]);
        let key = key.map_err(|error| self.document.ron_error(range.start, error))?;
        Ok((key, range.start, comments))
    }

    /// Where `raw` is in the text, and the comments before it.
    fn step_over(&mut self, raw: &RawValue) -> (Range<usize>, Vec<String>) {
        // ron trims comments by parsing the value again, so that is done only where there can be one.
        let raw = if raw.get_ron().contains('/') { raw.trim() } else { raw }.get_ron().trim();
        let start = raw.as_ptr().addr() - self.document.text.as_ptr().addr();
        let comments = self.comments_before(start);
        self.position = self.position.max(start + raw.len());
        (start..start + raw.len(), comments)
    }

    fn comment_on_this_line(&mut self) -> Vec<String> {
        let text = &self.document.text;
        let rest = text[self.position..].trim_start_matches([',', ')', '}', ' ', '\t']);
        let end = comment_length(rest).map(|length| text.len() - rest.len() + length);
        end.map_or(Vec::new(), |end| self.comments_before(end))
    }

    fn comments_before(&mut self, end: usize) -> Vec<String> {
        let text = self.document.text.get(self.position..end).unwrap_or_default();
        self.position = self.position.max(end);
        comments_in(text)
    }
}

/// The comments up to the first string, in which a slash could be the user's text.
pub(crate) fn comments_in(mut text: &str) -> Vec<String> {
    let mut comments = Vec::new();
    while let Some(start) = text.find(['/', '"', '\''])
        && let Some(length) = comment_length(&text[start..])
    {
        comments.push(text[start..start + length].to_owned());
        text = &text[start + length..];
    }
    comments
}

/// The length of the comment that `text` starts with. Block comments can be nested.
fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    let (mut depth, mut length) = (0, 0);
    loop {
        (depth, length) = match text.as_bytes().get(length..length + 2)? {
            b"/*" => (depth + 1, length + 2),
            _ if depth == 0 => return None,
            b"*/" if depth == 1 => return Some(length + 2),
            b"*/" => (depth - 1, length + 2),
            _ => (depth, length + 1),
        };
    }
}
