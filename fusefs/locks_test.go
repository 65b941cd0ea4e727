package fusefs_test

import (
	"testing"
)

func TestLocks(t *testing.T) {
	source := files{"f.c": gbkFile.stored, "plain": "a\n"}
	const sqlite = `import sqlite3
def connect(path): return sqlite3.connect(path, timeout=0, isolation_level=None)
`
	play(t, map[string]scenario{
		"flock": {
			files: source, script: `for f in plain f.c; do for pair in ". ." ". $SRC" "$SRC ."; do set -- $pair
				refused "flock $1/$f flock -n $2/$f true"; flock -s $1/$f flock -sn $2/$f true; flock $2/$f true; done; done`,
		},
		"flock waits":       {files: source, script: `exec 3< plain; flock 3; flock plain touch after 3<&- & sleep 0.1; [ ! -e after ]; exec 3<&-; wait $!; [ -e after ]`},
		"flock on a folder": {script: `refused 'flock . flock -n . true'`},
		"flock outlasts a save": {
			files: source, script: `exec 3< f.c; flock 3; echo '// 新增' > f.c; refused 'flock -n f.c true'; refused 'flock -n "$SRC/f.c" true'`, want: wants{"f.c": gbkLine},
		},
		"read-only": {files: source, flags: []string{"--read-only"}, script: `refused 'flock plain flock -n plain true'`},
		"byte ranges": {files: source, script: python(`
def is_free(path, start):
    if os.fork() == 0:
        try: fcntl.lockf(os.open(path, os.O_RDWR), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, start)
        except OSError: os._exit(1)
        os._exit(0)
    return os.wait()[1] == 0
paths = 'plain', os.environ['SRC'] + '/plain'
for held in paths:
    with open(held, 'r+') as f:
        fcntl.lockf(f, fcntl.LOCK_EX, 10, 10)
        assert [is_free(p, at) for p in paths for at in (9, 10, 19, 20)] == [True, False, False, True] * 2, held
    assert all(is_free(p, 10) for p in paths), held`)},
		"sqlite": {files: amongGBK(nil), script: python(sqlite + `
here, there = connect('a.db'), connect(os.environ['SRC'] + '/a.db')
here.execute('create table t (a)')
for one, other in (here, there), (there, here):
    one.execute('begin immediate')
    one.execute("insert into t values ('✅\r\n')")
    try: other.execute('begin immediate'); sys.exit('two writers')
    except sqlite3.OperationalError: one.execute('commit')
for db in here, there:
    assert db.execute('select a from t').fetchall() == [('✅\r\n',)] * 2
    assert db.execute('pragma integrity_check').fetchall() == [('ok',)]`)},
		"sqlite with a write-ahead log": {script: python(sqlite + `
connect('a.db').executescript('pragma journal_mode=wal; create table t (a)').connection.close()
for _ in range(3):
    if os.fork() == 0:
        db = sqlite3.connect('a.db', timeout=60, isolation_level=None)
        for i in range(30): db.execute('insert into t values (?)', (i,))
        sys.exit()
assert [os.wait()[1] for _ in range(3)] == [0] * 3
assert connect(os.environ['SRC'] + '/a.db').execute('select count(*) from t').fetchall() == [(90,)]`)},
	})
}
