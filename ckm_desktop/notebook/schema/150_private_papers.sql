-- Read from a PDF that no public source knows; see Paper.private.
alter table papers add column private integer not null default 0;
create index papers_private on papers (row) where private;

-- The placeholders of journals' templates were taken for DOIs.
update papers set doi = null
where doi glob '*/xxxx*' or doi glob '*xxxxx*' or doi glob '*nnnnn*' or doi glob '*.doi'
    or doi in ('10.1145/1122445.1122456', '10.1145/1234567890', '10.475/123_4');

-- Earlier versions kept no note of where a paper came from. A PDF gave a record with no date,
-- authors or venue. If a bibliography has filled those in since, the body still shows it, because
-- only a PDF gives one to a paper that is not on arXiv.
update papers set private = 1
where arxiv_id is null and (
    (precision = 'unknown' and authors = '[]' and venue = '')
    or (doi is null and id in (select paper_id from fulltexts where sections != '[]'))
);
