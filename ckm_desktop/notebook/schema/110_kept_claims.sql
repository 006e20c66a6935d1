-- Rereading in 0.1.0 superseded the claims under the cards that it kept. They stand again, with the
-- claims that contradict them, and take the place of the twins that the rereading made.

create temp table cited as
select distinct topic_id, value as number
from hypotheses, json_each(card, '$.claims') where status != 'superseded';

create temp table cut_off as
select * from claims where superseded and (
    (topic_id, number) in (select * from cited) or (topic_id, contradicts) in (select * from cited)
);

-- A twin is of the same kind, and has the same words or quotes the same sentence.
create temp table twins as
select twin.*, min(old.id) as old_id, old.number as old_number,
    (twin.pinned or twin.retracted or twin.rewording is not null
        or (twin.topic_id, twin.number) in (select * from cited)) as stays
from cut_off old join claims twin on twin.topic_id = old.topic_id and twin.kind = old.kind
where not twin.superseded and (twin.original = old.original or exists (
    select 1 from evidence one join evidence other using (paper_id, quote)
    where one.claim_id = old.id and other.claim_id = twin.id
))
group by twin.id;

update claims set superseded = 0 where id in (select id from cut_off);
update claims set retracted = 1 where id in (select old_id from twins where retracted);

update placements set theme = (
    select theirs.theme from twins join placements theirs on theirs.claim_id = twins.id
    where old_id = placements.claim_id order by theirs.window desc limit 1
)
where claim_id in (select old_id from twins);

delete from twins where stays;

insert or ignore into evidence
select old_id, paper_id, quote, evidence.window from twins join evidence on claim_id = twins.id;

update claims set
    contradicts = case when (claims.topic_id, claims.contradicts) in (select * from cited)
        then claims.contradicts else coalesce(twins.contradicts, claims.contradicts) end,
    answers = coalesce(twins.answers, claims.answers)
from twins where claims.id = old_id;

update claims set contradicts = old_number from twins
where claims.topic_id = twins.topic_id and claims.contradicts = twins.number and claims.id != old_id;

update claims set answers = old_number from twins
where claims.topic_id = twins.topic_id and claims.answers = twins.number and claims.id != old_id;

update claims set superseded = 1 where id in (select id from twins);

drop table cited;
drop table cut_off;
drop table twins;
