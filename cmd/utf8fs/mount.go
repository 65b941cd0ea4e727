package main

import (
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/records"
)

func mountCommand() *cobra.Command {
	var flags config.Flags
	var foreground bool
	cmd := &cobra.Command{
		Use:   "mount SOURCE DIR",
		Short: "Show a folder or an archive as UTF-8",
		Long: `Mount shows SOURCE in DIR, with its text as UTF-8 and LF. It makes DIR if need be,
and returns when the mount is ready. An archive (zip, lzh, tar, 7z, rar, or a
compressed file) is known by its content, and is read-only.`,
		Example: `  utf8fs mount project view
  utf8fs mount --rule '*.bat=gbk,crlf' --fold project view
  utf8fs mount old.zip view`,
		Args: takes(2, 2),
		RunE: func(_ *cobra.Command, args []string) error { return mount(&flags, args[0], args[1], foreground) },
	}
	flags.Register(cmd)
	flags.RegisterList(cmd)
	cmd.Flags().BoolVarP(&foreground, "foreground", "f", false, "stay in front and print the log, until interrupted")
	return cmd
}

func mount(flags *config.Flags, sourceArg, dirArg string, foreground bool) (err error) {
	if sourceArg == "" || dirArg == "" {
		return ui.Usagef("a path is empty")
	}
	var request mounts.Request
	if request.Source, err = mounts.CheckSource(sourceArg); err != nil {
		return err
	}
	if request.Options, err = flags.Load(request.Source); err != nil {
		return err
	}
	request.Dir, _ = mounts.Resolve(dirArg) // it may be absent, or a dead mount
	abandon, err := request.Prepare()
	if err != nil {
		return err
	}
	switch err = flags.Unlock(request.Source, &request.Options); {
	case err != nil:
	case foreground:
		err = serveInFront(&request)
	default:
		err = request.Start()
	}
	if err != nil {
		abandon()
	}
	return err
}

func serveInFront(request *mounts.Request) error {
	var printing sync.Mutex
	return request.Serve(func(e records.Entry) {
		printing.Lock()
		defer printing.Unlock()
		ui.WriteEntry(os.Stderr, "utf8fs: ", "utf8fs: ", &e)
	}, func() {
		ui.Say("%s is mounted at %s; Ctrl-C unmounts it", request.Source, request.Dir)
	})
}
