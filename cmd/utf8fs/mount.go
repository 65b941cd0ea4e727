package main

import (
	"os"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/relay"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/records"
)

func mountCommand() *cobra.Command {
	var flags config.Flags
	var foreground bool
	cmd := &cobra.Command{
		Use:   "mount SOURCE [DIR]",
		Short: "Show a folder or an archive as UTF-8",
		Long: `Mount shows SOURCE in DIR, with its text as UTF-8 and LF. It makes DIR if need be,
and returns when the mount is ready. An archive (zip, lzh, tar, 7z, rar, or a
compressed file) is known by its content, and is read-only.
With no DIR the mount covers SOURCE itself, until it is unmounted.`,
		Example: `  utf8fs mount project view
  utf8fs mount project          # at its own path, for editors
  utf8fs mount --rule '*.bat=gbk,crlf' --fold project view
  utf8fs mount old.zip view`,
		Args: takes(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			return mount(&flags, args[0], args[len(args)-1], foreground)
		},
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
	request.Dir, _ = mounts.Resolve(dirArg)                  // it may be absent, or a dead mount
	if _, err := mounts.ClearDead(request.Dir); err != nil { // which may cover the source
		return err
	}
	if request.Source, err = mounts.CheckSource(sourceArg); err != nil {
		return err
	}
	if request.Options, err = flags.Load(request.Source); err != nil {
		return err
	}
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
	} else if here, _ := unix.Getwd(); !foreground && records.Within(here, request.Dir) {
		ui.Say(`a shell that is already in %s still sees the source; run: cd "$PWD"`, request.Dir)
	}
	return err
}

func serveInFront(request *mounts.Request) (err error) {
	if request.Commands, err = relay.NewServer(request.Source); err != nil {
		return err
	}
	var printing sync.Mutex
	return request.Serve(func(e records.Entry) {
		printing.Lock()
		defer printing.Unlock()
		ui.WriteEntry(os.Stderr, "utf8fs: ", "utf8fs: ", &e)
	}, func() {
		ui.Say("%s is mounted at %s; Ctrl-C unmounts it", request.Source, request.Dir)
	})
}
