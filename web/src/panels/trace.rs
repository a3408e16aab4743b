//! Opening or dropping a request log, picking its columns, and what was understood of it.

use quotapace_planner::log::{self, Column, Part, Reading};
use web_sys::{DragEvent, Event, File};

use super::Drawn;
use crate::browser::{El, Inbox, files, listen};
use crate::state::trace::{self, Job, LogFile, Picker, Problem};
use crate::state::{Model, Msg};
use crate::workers::LogJob;

/// The value of the entry of a list that stands for no column.
const NONE: &str = "none";
/// Enough for the first two lines of a log.
const PEEK_BYTES: f64 = 2e6;

pub struct TracePanel {
    progress: El,
    drawn: Drawn<u64>,
    /// The picker's entries are made anew only for other columns, so that the focus stays.
    drawn_columns: Drawn<Vec<Column>>,
}

impl TracePanel {
    pub fn new(inbox: &Inbox) -> Self {
        let input = El::get("#trace-file");
        input.clone().on("change", inbox, move |_: Event| files::chosen(&input).map(opened));
        // Anywhere on the page: a file that just missed a target would replace the page.
        listen(&El::root(), "dragover", |event: DragEvent| event.prevent_default());
        let sender = inbox.clone();
        listen(&El::root(), "drop", move |event: DragEvent| {
            if let Some(file) = event.data_transfer().and_then(|data| data.files()?.get(0)) {
                event.prevent_default();
                dropped(file, sender.clone());
            }
        });
        El::get("#trace-picker").on("change", inbox, |event: Event| picked(&event).map(Msg::Trace));
        El::get("#remove-trace").on("click", inbox, |_: Event| {
            // The button is about to go, and would take the focus with it.
            _ = El::get("#trace-file").focus();
            Some(Msg::Trace(trace::Msg::Remove))
        });
        let headings = El::get("#trace-loaded thead tr");
        Reading::HEADINGS
            .iter()
            .for_each(|text| headings.add_text("th", text).set_attr("scope", "col"));
        Self {
            progress: El::get("#trace-progress"),
            drawn: Drawn::default(),
            drawn_columns: Drawn::default(),
        }
    }

    pub fn render(&mut self, model: &Model) {
        let log = &model.trace;
        self.progress.set_progress(log.progress());
        if !self.drawn.differs(model.revision) {
            return;
        }
        let is_replayed = model.form.setup().scenario.trace.is_some();
        let (error, question) = match &log.problem {
            Some(Problem::Error(text)) => (Some(text.as_str()), None),
            Some(Problem::Question(part, text)) => (None, Some((*part, text.as_str()))),
            None => (None, None),
        };
        El::get("#trace-error").set_text_or_hide(error);
        El::get("#trace-question").set_text_or_hide(question.map(|(_, text)| text));
        El::get("#remove-trace").show(is_replayed || log.problem.is_some());

        let picker = log.picker.as_ref().filter(|_| is_replayed || log.problem.is_some());
        El::get("#trace-picker").show(picker.is_some());
        if let Some(picker) = picker {
            if self.drawn_columns.differs(picker.columns.clone()) {
                list_columns(&picker.columns);
            }
            show_choice(picker, question.map(|(part, _)| part));
        }

        let loaded = El::get("#trace-loaded");
        loaded.show(is_replayed);
        loaded.find("h3").set_text(match log.problem {
            Some(_) => "Still in the race, as it was read before",
            None => "In the race",
        });
        loaded.find("dl").set_facts(&log.summary);
        let rows = loaded.find("tbody");
        rows.clear();
        for cells in &log.first_rows {
            let row = rows.add(El::new("tr"));
            cells.iter().for_each(|cell| _ = row.add_text("td", cell));
        }
    }
}

fn list_columns(columns: &[Column]) {
    let [time, instance, rows, costs] =
        ["#trace-time", "#trace-instance", "#trace-rows", "#trace-costs"].map(El::get);
    El::get("#trace-picker").find_all("[data-column]").iter().for_each(|entry| entry.remove());
    for (at, column) in columns.iter().enumerate() {
        let Column { label, example, .. } = column;
        let option = |list: &El, value: String, text: String| {
            let option = list.add_text("option", &text);
            option.set_attr("value", &value);
            option.set_flag("data-column", true);
        };
        let described =
            if example.is_empty() { label.clone() } else { format!("{label} ({example})") };
        if column.holds_times() {
            option(&time, at.to_string(), described.clone());
        }
        option(&instance, at.to_string(), described);
        for (kind, text) in column.kinds.iter().enumerate() {
            option(&rows, format!("{at} {kind}"), format!("{label} is {text}"));
        }
        if column.holds_costs() {
            let entry = costs.add(El::from_template("trace-cost"));
            entry.find("input").set_attr("value", &at.to_string());
            entry.find("span").set_text(label);
            entry.find("small").set_text(example);
        }
    }
}

fn show_choice(Picker { file, columns, choice }: &Picker, asked: Option<Part>) {
    El::get("#trace-name").set_text(&file.name);
    let position = |label: &String| columns.iter().position(|column| column.label == *label);
    let value = |label: &String| position(label).map(|at| at.to_string());
    let kind = |filter: &log::Filter| {
        let at = position(&filter.column)?;
        Some(format!("{at} {}", columns[at].kinds.iter().position(|kind| *kind == filter.text)?))
    };
    let none = || Some(NONE.into());
    let instance = choice.instance.as_ref().and_then(|label| label.as_ref().map_or(none(), value));
    let rows = choice.rows.as_ref().and_then(|filter| filter.as_ref().map_or(none(), kind));
    for (list, value) in [
        ("#trace-time", choice.time.as_ref().and_then(value)),
        ("#trace-instance", instance),
        ("#trace-rows", rows),
    ] {
        El::get(list).set_value(&value.unwrap_or_default());
    }
    let costs = choice.cost.as_deref();
    for entry in El::get("#trace-costs").find_all("label") {
        let input = entry.find("input");
        let label = input.input().value().parse().ok().map(|at: usize| &columns[at].label);
        let is_picked = |labels: &[_]| label.map_or(labels.is_empty(), |it| labels.contains(it));
        input.input().set_checked(costs.is_some_and(is_picked));
        entry.show(input.input().checked() || label.is_none() || label != choice.time.as_ref());
    }
    for (part, control) in [
        (Part::Time, "#trace-time"),
        (Part::Cost, "#trace-costs"),
        (Part::Instance, "#trace-instance"),
        (Part::Rows, "#trace-rows"),
    ] {
        El::get(control).set_class("asked", asked == Some(part));
    }
}

fn picked(event: &Event) -> Option<trace::Msg> {
    let control = El::around(event, "select, input")?;
    let value = control.input().value();
    let mut positions = value.split(' ').filter_map(|position| position.parse().ok());
    let column = positions.next();
    Some(match (control.id().as_str(), column) {
        ("trace-time", _) => trace::Msg::Time(column?),
        ("trace-instance", _) => trace::Msg::Instance(column),
        ("trace-rows", _) => trace::Msg::Rows(column.zip(positions.next())),
        (_, Some(column)) => trace::Msg::Cost(column, control.input().checked()),
        (_, None) => trace::Msg::NoCost,
    })
}

fn opened(file: File) -> Msg {
    let name = file.name();
    let read = Box::new(move |choice: &_| Box::new(LogJob::start(&file, choice)) as Box<dyn Job>);
    Msg::Trace(trace::Msg::Open(LogFile { name, read }))
}

/// A JSON document is settings, and anything else a log.
fn dropped(file: File, inbox: Inbox) {
    let name = file.name().to_ascii_lowercase();
    let is_json = name.ends_with(".json") || name.ends_with(".jsonc");
    let start = file.slice_with_f64_and_f64(0.0, PEEK_BYTES).expect("a file can be sliced");
    files::read_text(&start, move |start| {
        let is_settings = is_json && !start.is_ok_and(|text| log::is_json_lines(&text));
        let panel = El::get(if is_settings { "#import" } else { "#my-traffic" });
        panel.set_flag("open", true);
        panel.reveal();
        if is_settings {
            super::export::open(Some(file.clone()), inbox.clone())
        } else {
            inbox.send(opened(file.clone()))
        }
    });
}
