package config

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

// passwordVariable holds a password. It is no option, so that no flag or config file can hold one.
const passwordVariable = "UTF8FS_PASSWORD"

// PasswordHint says how to give a password.
const PasswordHint = "give the password with --password-file FILE, or in " + passwordVariable

const promptTries = 3

// Unlock gives o the passwords from the variable and the password file. If the source at
// the real path is an archive that needs another, it asks a person at the terminal.
func (f *Flags) Unlock(path string, o *control.Options) (err error) {
	if !f.passwordsRead { // the file may be a pipe
		if f.passwords, err = readPasswords(o.PasswordFile); err != nil {
			return err
		}
		f.passwordsRead = true
	}
	o.Passwords = f.passwords
	for try := 0; try < promptTries && term.IsTerminal(int(os.Stdin.Fd())) && source.NeedsPassword(path, o.Config); try++ {
		if try > 0 {
			ui.Say("wrong password")
		}
		fmt.Fprintf(os.Stderr, "Password for %s: ", ui.Printable(path))
		typed, err := term.ReadPassword(int(os.Stdin.Fd()))
		fmt.Fprintln(os.Stderr)
		if err != nil || len(typed) == 0 {
			break
		}
		o.Passwords = append([]string{string(typed)}, f.passwords...)
	}
	f.passwords = o.Passwords
	return nil
}

func readPasswords(path string) (passwords []string, err error) {
	if password := os.Getenv(passwordVariable); password != "" {
		passwords = append(passwords, password)
	}
	// Neither the server nor a command that is run needs it there.
	if err := os.Unsetenv(passwordVariable); err != nil || path == "" {
		return passwords, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, ui.At(path, err)
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxFileSize), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, ui.At(path, err)
	}
	return append(passwords, strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })...), nil
}
