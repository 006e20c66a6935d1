"""Looking after the notebook: activity, backups, recovery, the trash and the doctor."""
