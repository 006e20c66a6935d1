-- Whether a paper is close enough to its topic to be recommended, and to be read by a cycle.
alter table reading_list add column on_topic integer not null default 1;
update reading_list set on_topic = 0 where reason = 'Only loosely related';
