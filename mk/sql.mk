# The SQL that tk-sql reads from ../share/tk, in the build folder as in an installation.

SQL_FILES := $(sort $(shell find share/sql -name '*.sql'))

all: $(SQL_FILES:share/sql/%=$(BUILD)/share/tk/%)
$(BUILD)/share/tk/%.sql: share/sql/%.sql
	install -D -m 644 $< $@
