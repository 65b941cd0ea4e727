package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/codec/stream"
)

func decodeCommand() *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:   "decode [FILE...]",
		Short: "Turn a stream in unknown or mixed encodings into UTF-8",
		Long: `Decode prints each FILE, or standard input, as UTF-8. The encoding may change from
line to line, as it does in build logs. UTF-8 and line endings pass unchanged,
no byte is dropped, and a prompt is not held back.`,
		Example: `  make 2>&1 | utf8fs decode
  utf8fs decode --encoding shift_jis build.log`,
		RunE: func(_ *cobra.Command, args []string) error {
			o, err := flags.Load("")
			if err != nil {
				return err
			}
			if len(args) == 0 {
				args = []string{"-"}
			}
			var failures []error
			for _, arg := range args {
				failures = append(failures, decode(arg, stream.Options{Prefer: o.Encoding, Exclude: o.Exclude}))
			}
			return errors.Join(failures...)
		},
	}
	flags.Register(cmd, "encoding", "exclude-encoding")
	cmd.Flags().Lookup("encoding").Usage = "prefer `ENC` wherever the bytes fit it"
	return cmd
}

func decode(arg string, o stream.Options) (err error) {
	in := os.Stdin
	if arg != "-" {
		if in, err = os.Open(arg); err != nil {
			return ui.At(arg, err)
		}
		defer in.Close()
	}
	out := stream.NewWriter(os.Stdout, o)
	// Hiding the file's own WriteTo keeps the larger buffer, and errors that name the right side.
	_, err = io.CopyBuffer(out, struct{ io.Reader }{in}, make([]byte, 256<<10))
	if closeErr := out.Close(); err == nil {
		err = closeErr
	}
	return err
}
