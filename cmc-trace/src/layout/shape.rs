//! How a C type lays out its bytes, and what given bytes mean under it.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use crate::Field;
use crate::value::{Parts, Value, field_path};

/// An array longer than this does not spell out the zeros at its end.
const SHORT_ARRAY: usize = 8;

#[derive(Debug)]
pub(super) struct Shape {
    pub size: usize,
    pub kind: Kind,
    /// What its bytes have meant as an element of an array. Each state repeats most of them.
    elements: RefCell<HashMap<Box<[u8]>, Rc<Value>>>,
}

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        (self.size, &self.kind) == (other.size, &other.kind)
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Kind {
    Unsigned,
    Signed,
    Bool,
    Float,
    /// Plain `char`, whose arrays are text.
    Char,
    /// Each constant's name, with its value cut to the type's size.
    Enum(Vec<(String, u128)>),
    Pointer,
    Array(Rc<Shape>),
    Struct(Vec<Member>),
    Union(Vec<Member>),
    /// Shown as bytes.
    Opaque,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub offset: usize,
    /// For a bit-field, its bits, counted from `offset`.
    pub bits: Option<Range<usize>>,
    pub shape: Rc<Shape>,
}

impl Member {
    fn bytes(&self) -> Range<usize> {
        let bits = self.bits.as_ref();
        let size = bits.map_or(self.shape.size, |bits| bits.end.div_ceil(8));
        self.offset..self.offset.saturating_add(size)
    }

    /// `None` if a short message ends before this member starts.
    fn read(&self, parent: &[u8], tag: Option<&str>) -> Option<Value> {
        let range = self.bytes();
        let bytes = parent.get(range.start..range.end.min(parent.len()))?;
        match &self.bits {
            _ if bytes.is_empty() => None,
            Some(bits) if bits.end < 128 && !bits.is_empty() => {
                let raw = little_endian(bytes) >> bits.start & ((1 << bits.len()) - 1);
                Some(Value::plain(self.shape.number(raw, bits.len())))
            }
            _ => Some(self.shape.read_tagged(bytes, tag)),
        }
    }
}

impl Shape {
    pub fn new(size: usize, kind: Kind) -> Rc<Self> {
        Rc::new(Self {
            size,
            kind,
            elements: RefCell::default(),
        })
    }

    pub fn members(&self) -> &[Member] {
        match &self.kind {
            Kind::Struct(members) | Kind::Union(members) => members,
            _ => &[],
        }
    }

    /// Whether `test` is true of this or of anything that it holds by value.
    pub fn holds(&self, test: &dyn Fn(&Shape) -> bool) -> bool {
        test(self)
            || matches!(&self.kind, Kind::Array(element) if element.holds(test))
            || self.members().iter().any(|member| member.shape.holds(test))
    }

    pub fn read(&self, bytes: &[u8]) -> Value {
        self.read_tagged(bytes, None)
    }

    fn read_element(&self, bytes: &[u8]) -> Rc<Value> {
        if let Some(known) = self.elements.borrow().get(bytes) {
            return Rc::clone(known);
        }
        let mut value = self.read(bytes);
        if value.blank && value.is_record() {
            value.text = "{0}".to_owned();
        }
        let value = Rc::new(value);
        self.elements
            .borrow_mut()
            .insert(bytes.into(), Rc::clone(&value));
        value
    }

    /// `tag` is the nearest enum constant before it, which may say which member of a union is in use.
    fn read_tagged(&self, bytes: &[u8], tag: Option<&str>) -> Value {
        let value = match &self.kind {
            Kind::Struct(members) => record(read_struct(members, bytes, tag)),
            Kind::Union(members) => record(read_union(members, bytes, tag)),
            Kind::Array(element) => read_array(element, bytes),
            Kind::Opaque => Value::plain(hex(bytes)),
            _ if bytes.len() != self.size || self.size > 16 => Value::plain(hex(bytes)),
            _ => Value::plain(self.number(little_endian(bytes), self.size * 8)),
        };
        let blank = bytes.iter().all(|&byte| byte == 0);
        Value { blank, ..value }
    }

    fn number(&self, raw: u128, bits: usize) -> String {
        let unused = (128 - bits) % 128;
        match &self.kind {
            Kind::Signed => ((raw << unused) as i128 >> unused).to_string(),
            Kind::Bool if raw < 2 => (raw == 1).to_string(),
            Kind::Float if bits == 32 => format!("{:?}", f32::from_bits(raw as u32)),
            Kind::Float if bits == 64 => format!("{:?}", f64::from_bits(raw as u64)),
            Kind::Float | Kind::Pointer => format!("{raw:#x}"),
            Kind::Enum(constants) => match constants.iter().find(|(_, value)| *value == raw) {
                Some((name, _)) => name.clone(),
                None => raw.to_string(),
            },
            _ => raw.to_string(),
        }
    }

    /// Adds the fields of a struct that begins at byte `start`.
    pub fn fields(&self, path: &str, start: usize, fields: &mut Vec<Field>) {
        for member in self.members() {
            let name = field_path(path, &member.name);
            let start = start.saturating_add(member.offset);
            if matches!(member.shape.kind, Kind::Struct(_)) || member.name.is_empty() {
                member.shape.fields(&name, start, fields);
            } else {
                let whole = 0..member.shape.size.saturating_mul(8);
                let own = member.bits.clone().unwrap_or(whole);
                let place = |bit| start.saturating_mul(8).saturating_add(bit);
                let bits = place(own.start)..place(own.end);
                fields.push(Field { name, bits });
            }
        }
    }
}

fn read_struct(members: &[Member], bytes: &[u8], outer_tag: Option<&str>) -> Vec<(String, Value)> {
    let mut tag = outer_tag.map(str::to_owned);
    let mut fields = Vec::new();
    for member in members {
        if let Some(value) = member.read(bytes, tag.as_deref()) {
            if matches!(member.shape.kind, Kind::Enum(_)) {
                tag = Some(value.text.clone());
            }
            add_field(&mut fields, &member.name, value);
        }
    }
    fields
}

/// Shows the member that the tag names, as `MSG_VOTE` names `vote`, and otherwise all of them.
fn read_union(members: &[Member], bytes: &[u8], tag: Option<&str>) -> Vec<(String, Value)> {
    let tag = format!("_{}", tag.unwrap_or_default().to_lowercase());
    let named = members
        .iter()
        .filter(|member| !member.name.is_empty())
        .filter(|member| tag.ends_with(&format!("_{}", member.name.to_lowercase())))
        // Bytes set beyond the member would be hidden.
        .filter(|member| bytes.iter().skip(member.shape.size).all(|&byte| byte == 0))
        .max_by_key(|member| member.name.len());
    let mut fields = Vec::new();
    for member in named.map_or(members, std::slice::from_ref) {
        if let Some(value) = member.read(bytes, None) {
            add_field(&mut fields, &member.name, value);
        }
    }
    fields
}

fn add_field(fields: &mut Vec<(String, Value)>, name: &str, value: Value) {
    match value.parts {
        Parts::Fields(inner) if name.is_empty() => fields.extend(inner),
        _ => fields.push((name.to_owned(), value)),
    }
}

fn record(fields: Vec<(String, Value)>) -> Value {
    let mut text = String::from("{");
    for (position, (name, value)) in fields.iter().enumerate() {
        text.extend([if position == 0 { "" } else { " " }, name, "=", &value.text]);
    }
    Value {
        parts: Parts::Fields(fields),
        ..Value::plain(text + "}")
    }
}

fn read_array(element: &Shape, bytes: &[u8]) -> Value {
    let used = bytes.iter().rposition(|&byte| byte != 0);
    let used = used.map_or(0, |last| last + 1);
    if element.kind == Kind::Char
        && let Ok(text) = str::from_utf8(&bytes[..used])
        && !text.contains(char::is_control)
    {
        return Value::plain(format!("{text:?}"));
    }
    let size = element.size.max(1);
    let elements = bytes.chunks(size).map(|one| element.read_element(one));
    let elements: Vec<_> = elements.collect();
    let is_short = elements.len() <= SHORT_ARRAY && !elements.iter().any(|one| one.is_record());
    let shown = if is_short {
        elements.len()
    } else {
        used.div_ceil(size)
    };
    let mut texts: Vec<_> = elements[..shown].iter().map(|one| &*one.text).collect();
    if shown < elements.len() {
        texts.push("0...");
    }
    Value {
        text: format!("[{}]", texts.join(" ")),
        parts: Parts::Elements(elements),
        ..Value::default()
    }
}

fn little_endian(bytes: &[u8]) -> u128 {
    let from_the_top = bytes.iter().rev();
    from_the_top.fold(0, |number, &byte| number << 8 | u128::from(byte))
}

/// Bytes whose type is unknown.
pub(crate) fn hex(bytes: &[u8]) -> String {
    let pairs: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("[{}]", pairs.join(" "))
}
