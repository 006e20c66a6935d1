-- Search covers every text of a card but its bookkeeping, so a new field needs no script.
drop trigger hypotheses_fts_insert;
create view hypothesis_texts as
select id, json_extract(card, '$.statement') as text, (
    select coalesce(group_concat(value, ' '), '') from json_each(card)
    where type = 'text' and key not in ('statement', 'trigger', 'trigger_reason', 'score_reason')
) as details
from hypotheses;
create trigger hypotheses_fts_insert after insert on hypotheses begin
    insert into hypotheses_fts (rowid, text, details)
    select * from hypothesis_texts where id = new.id;
end;
delete from hypotheses_fts;
insert into hypotheses_fts (rowid, text, details) select * from hypothesis_texts;
