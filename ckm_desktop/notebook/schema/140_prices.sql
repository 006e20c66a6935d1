-- Prices that the user gave, in US dollars for a million tokens.
create table prices (
    server text not null,  -- a compatible server's address, or the provider
    model text not null,
    input real not null,
    output real not null,
    primary key (server, model)
);
alter table calls add column server text not null default '';  -- empty for earlier calls
