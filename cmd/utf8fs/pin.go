package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/records"
)

func pinCommand() *cobra.Command {
	var unpin bool
	cmd := &cobra.Command{
		Use:   "pin [PATH... ENCODING]",
		Short: "Settle the encoding of a file or folder",
		Long: `Pin says how a file is to be read, at once and for good. It changes no stored byte.
A pin on a folder or an archive holds for the files in it whose bytes fit.
The ENCODING binary makes a file, or all the files in a folder, pass unchanged.
A PATH that does not exist yet gets its pin when it is made.
With no arguments, it lists the pins.`,
		Example: `  utf8fs pin notes.txt big5
  utf8fs pin docs/ja shift_jis
  utf8fs pin tests/sample.txt binary
  utf8fs pin --clear notes.txt`,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 0 || unpin {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return append(config.EncodingNames(), codec.Binary.Name()), cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return workspace.With(&config.Flags{}, func(w *workspace.Workspace) error {
				switch {
				case unpin && len(args) > 0:
					return clearPins(w, args)
				case unpin || len(args) == 1:
					return wrongArguments(cmd)
				case len(args) == 0:
					return listPins(w.Everything().Real)
				}
				return setPins(w, args[:len(args)-1], args[len(args)-1])
			})
		},
	}
	cmd.Flags().BoolVar(&unpin, "clear", false, "remove the pin of each PATH")
	return cmd
}

// listPins lists those at and below a real path.
func listPins(below string) error {
	dir, err := records.DefaultStateDir()
	if err != nil {
		return err
	}
	state := records.OpenState(dir)
	defer state.Close()
	pins, err := state.Pins()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	for _, path := range slices.Sorted(maps.Keys(pins)) {
		if records.Within(path, below) {
			fmt.Fprintf(out, "%-14s %s\n", pins[path], ui.Printable(path))
		}
	}
	return out.Flush()
}

func setPins(w *workspace.Workspace, args []string, name string) error {
	enc, err := records.ParsePin(name)
	if enc != codec.Binary {
		enc, err = config.Encoding(name)
	}
	if err != nil {
		return ui.Usagef("%w", err)
	}
	var failures []error
	for _, arg := range args {
		t, err := openToPin(w, arg)
		if err == nil {
			err = pin(w, t, enc)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// openToPin also takes a new name in a folder that exists, since a pin decides how the first write is stored.
func openToPin(w *workspace.Workspace, arg string) (*workspace.Target, error) {
	t, err := w.Open(arg)
	if !errors.Is(err, fs.ErrNotExist) {
		return t, err
	}
	dir, dirErr := w.OpenToChange(filepath.Dir(filepath.Clean(arg)))
	if dirErr != nil || !dir.Info.IsDir() {
		return nil, err
	}
	name := filepath.Base(arg)
	if dir.Through != nil { // the mount may store a new name in the encoding of those around it
		if name, err = dir.Tree.NewName(dir.Path(), name); err != nil {
			return nil, ui.At(arg, err)
		}
	}
	t = &workspace.Target{Place: dir.Place, Tree: dir.Tree}
	t.Arg, t.Real = arg, filepath.Join(dir.Real, name)
	return t, nil
}

func pin(w *workspace.Workspace, t *workspace.Target, enc *codec.Encoding) error {
	report := fmt.Sprintf("%s is pinned to %s", t.Arg, enc)
	if !t.Info.IsRegular() && !t.Info.IsDir() {
		ui.Say("%s does not exist yet; the pin holds once it does", t.Arg)
	} else if t.Info.IsRegular() && enc != codec.Binary {
		r, err := t.Tree.Describe(t.Path())
		if err != nil {
			return ui.At(t.Arg, err)
		}
		head, err := t.Tree.Head(t.Path())
		if err != nil {
			return ui.At(t.Arg, err)
		}
		if records.InRepository(t.Path()) || r.Evidence().Contradicts(enc) {
			return contradiction(t.Arg, r, enc)
		}
		if !r.Evidence().ASCII() {
			report += ", and reads: " + detect.Sample(head, enc)
		}
	}
	if t.Live != nil && !t.Live.Own {
		ui.Say("the mount at %s is another user's, and follows that user's pins", t.Live.Dir)
	}
	if err := t.Tree.State.Pin(t.Real, enc); err != nil {
		return err
	}
	fmt.Println(ui.Printable(report))
	if t.Tree.Root == nil && t.Live != nil && t.Path() == "." {
		ui.Say("an archive's names follow its pin from the next mount on")
	}
	return w.Sync(t.Real)
}

func contradiction(arg string, r *records.Record, enc *codec.Encoding) error {
	own := detect.Decide(r.Evidence(), detect.Hints{Guess: true, Expect: detect.KnownText})
	why := fmt.Sprintf("its bytes are not valid %s, and look like %s", enc, own.Encoding)
	switch {
	case own.Encoding == nil:
		return ui.Errorf("%s cannot be pinned to %s: it is a binary file", arg, enc)
	case own.Basis == detect.ByBOM:
		why = "it starts with the BOM of " + own.Encoding.Name()
	case own.Encoding == codec.ASCII || own.Encoding.IsUnicode():
		why = "it is clearly " + own.Encoding.Name()
	}
	return ui.Errorf("%s cannot be pinned to %s: %s", arg, enc, why).
		Hintf("a pin changes no byte; to change the encoding, run: utf8fs convert --to %s %s", enc, records.ShellWord(arg))
}

// clearPins takes paths that no longer exist too, as their pins do.
func clearPins(w *workspace.Workspace, args []string) error {
	var failures []error
	for _, arg := range args {
		place := w.Locate(arg)
		t, err := w.Tree(&place)
		found := false
		if err == nil {
			found, err = t.State.Unpin(place.Real)
		}
		if err == nil && !found {
			err = ui.Errorf("%s has no pin of its own", arg).Hintf("to list the pins, run: utf8fs pin")
		}
		failures = append(failures, err, w.Sync(place.Real))
	}
	return errors.Join(failures...)
}
