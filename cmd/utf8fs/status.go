package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/records"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	var program string
	var pid uint32
	cmd := &cobra.Command{
		Use:   "status [PATH]",
		Short: "List the mounts, with their sources, options and logs",
		Long: `Status lists every utf8fs mount, or those that have to do with PATH. With
--program or --pid, it says which bytes that gets in each, and why.`,
		Example: `  utf8fs status
  utf8fs status --json view
  utf8fs status --program 'python3 build.py' view`,
		Args:              takes(0, 1),
		ValidArgsFunction: completeMounts,
		RunE: func(_ *cobra.Command, args []string) error {
			var question string
			if pid != 0 {
				question = fmt.Sprint(control.XattrProcess, pid)
			} else if program != "" {
				question = control.XattrProgram + located(program)
			}
			return status(args, question, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each mount")
	cmd.Flags().StringVar(&program, "program", "", "say which bytes `COMMAND` would get, and why")
	cmd.Flags().Uint32Var(&pid, "pid", 0, "say which bytes the process `ID` gets, and why")
	cmd.MarkFlagsMutuallyExclusive("program", "pid")
	return cmd
}

// located gives a command line the executable that would run: cc is gcc, and hg is python3 hg.
func located(command string) string {
	name, rest, _ := strings.Cut(strings.TrimSpace(command), " ")
	path, err := exec.LookPath(name)
	if err != nil {
		return command
	}
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		line, _ := bufio.NewReader(io.LimitReader(file, 256)).ReadString('\n')
		if interpreter, isScript := strings.CutPrefix(line, "#!"); isScript {
			words := slices.DeleteFunc(strings.Fields(interpreter), func(word string) bool { return filepath.Base(word) == "env" || word[0] == '-' })
			return strings.Join(append(words, filepath.Base(path), rest), " ")
		}
	}
	path, _ = mounts.Resolve(path) // it has just been found
	return path + " " + rest
}

type mountState string

const (
	live         mountState = "live"
	dead         mountState = "dead"
	inaccessible mountState = "inaccessible"
	stuck        mountState = "not-answering"
)

type statusRow struct {
	Mount   string     `json:"mount"`
	Source  string     `json:"source"`
	State   mountState `json:"state"`
	Private bool       `json:"private,omitempty"`
	PID     int        `json:"pid,omitempty"`
	Options []string   `json:"options"`
	Log     string     `json:"log,omitempty"`

	*control.Answer

	mount *mounts.Mount
}

// status puts a question, the name of an attribute, to each mount unless it is "".
func status(args []string, question string, asJSON bool) error {
	table, err := mounts.List()
	if err != nil {
		return err
	}
	visible := table
	if table = slices.Concat(visible, visible.Hidden()); len(args) > 0 {
		path, _ := mounts.Resolve(args[0])
		if m := visible.Containing(path); m != nil {
			table = mounts.Table{m}
		} else if table = table.Overlapping(path); len(table) == 0 {
			return ui.Errorf("no mount shows %s", args[0])
		}
	}
	out := bufio.NewWriter(os.Stdout)
	if len(table) == 0 && !asJSON {
		fmt.Fprintln(out, "Nothing is mounted.")
	}
	for _, m := range table.Distinct() {
		row := askMount(m)
		if question != "" && row.State == live {
			answer, err := m.Ask(question)
			if err != nil {
				return ui.Errorf("the mount at %s cannot say: %w", m.Dir, err)
			}
			row.Answer = &answer
		}
		if !asJSON {
			row.write(out)
		} else if err := ui.WriteJSON(out, row); err != nil {
			return err
		}
	}
	return out.Flush()
}

// askMount does not let a server that is stopped hide the mounts after it.
func askMount(m *mounts.Mount) statusRow {
	const patience = 2 * time.Second
	row := statusRow{Mount: records.Text(m.Dir), Source: records.Text(m.Source), State: stuck, Private: m.IsHidden(), Options: []string{}, mount: m}
	answer := make(chan statusRow, 1)
	go func(row statusRow) {
		switch status, err := m.Status(); {
		case err == nil:
			row.State, row.PID, row.Log = live, status.PID, records.Text(status.Options.LogPath)
			row.Options = append(row.Options, config.Args(status.Options)...)
		case m.Dead():
			row.State = dead
		default:
			row.State = inaccessible
		}
		answer <- row
	}(row)
	select {
	case row = <-answer:
	case <-time.After(patience):
	}
	return row
}

func (r *statusRow) write(w io.Writer) {
	field := func(name, value string) { fmt.Fprintf(w, "  %-8s %s\n", name, ui.Printable(value)) }
	fmt.Fprintln(w, ui.Bold.Paint(ui.Printable(r.mount.Dir)))
	field("source", r.mount.Source)
	if r.Private {
		field("seen by", "one run alone")
	}
	switch r.State {
	case live:
		field("server", fmt.Sprint("process ", r.PID))
		if len(r.Options) > 0 {
			field("options", shellescape.QuoteCommand(r.Options))
		}
		field("log", r.Log)
		if r.Answer != nil {
			field("program", r.String())
		}
	case dead:
		field("server", "dead; run: utf8fs unmount "+records.ShellWord(r.mount.Dir))
		if o, err := config.Defaults(); err == nil && r.mount.Own {
			field("output", mounts.OutputPath(o.StateDir))
		}
	default:
		field("server", strings.ReplaceAll(string(r.State), "-", " "))
	}
}
