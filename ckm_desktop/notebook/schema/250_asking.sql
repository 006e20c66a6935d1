-- The user's notes on papers and the papers' bodies, each under its paper's row.
create virtual table notes_fts using fts5 (
    text, tokenize = 'porter unicode61 remove_diacritics 2'
);
create trigger notes_fts_insert after insert on personal_notes begin
    insert into notes_fts (rowid, text)
    select row, new.note from papers where id = new.paper_id;
end;
create trigger notes_fts_update after update of note on personal_notes begin
    update notes_fts set text = new.note
    where rowid = (select row from papers where id = new.paper_id);
end;
create trigger notes_fts_delete after delete on personal_notes begin
    delete from notes_fts where rowid = (select row from papers where id = old.paper_id);
end;
insert into notes_fts (rowid, text) select row, note from personal_notes join papers on id = paper_id;

-- Bodies are long, so the index keeps no copy, and must be told the text that it is to forget.
-- A body is replaced whole, which deletes the old row first.
create view body_texts as
select row, paper_id, (
    select group_concat(json_extract(value, '$.text'), ' ') from json_each(sections)
) as text
from fulltexts join papers on id = paper_id where sections != '[]';
create virtual table bodies_fts using fts5 (
    text, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);
create trigger bodies_fts_insert after insert on fulltexts begin
    insert into bodies_fts (rowid, text)
    select row, text from body_texts where paper_id = new.paper_id;
end;
create trigger bodies_fts_delete before delete on fulltexts begin
    insert into bodies_fts (bodies_fts, rowid, text)
    select 'delete', row, text from body_texts where paper_id = old.paper_id;
end;
insert into bodies_fts (rowid, text) select row, text from body_texts;

-- A hypothesis is also found by what the user wrote while triaging it.
drop view hypothesis_texts;
create view hypothesis_texts as
select id, json_extract(card, '$.statement') as text, (
    select coalesce(group_concat(value, ' '), '') from json_each(card)
    where type = 'text' and key not in ('statement', 'trigger', 'trigger_reason', 'score_reason')
) as details, (
    select coalesce(group_concat(value, ' '), '') from json_each(triage)
    where key in ('notes', 'discard_reason', 'pilot_result')
) as notes
from hypotheses;
drop trigger hypotheses_fts_insert;
drop table hypotheses_fts;
create virtual table hypotheses_fts using fts5 (
    text, details, notes, tokenize = 'porter unicode61 remove_diacritics 2'
);
create trigger hypotheses_fts_insert after insert on hypotheses begin
    insert into hypotheses_fts (rowid, text, details, notes)
    select * from hypothesis_texts where id = new.id;
end;
create trigger hypotheses_fts_update after update of triage on hypotheses begin
    update hypotheses_fts set notes = (select notes from hypothesis_texts where id = new.id)
    where rowid = new.id;
end;
insert into hypotheses_fts (rowid, text, details, notes) select * from hypothesis_texts;

-- The papers that the user imported or added. Of earlier ones, those that no topic or check found.
create table added_papers (paper_id text primary key references papers (id) on delete cascade);
insert into added_papers
select id from papers where not sample
    and id not in (select paper_id from topic_papers) and id not in (select paper_id from matches);

create table answers (
    id integer primary key autoincrement,
    topic_id integer references topics (id) on delete cascade,  -- null unless asked of one topic
    answer json text not null
);
