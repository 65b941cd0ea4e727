package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

func manCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "man DIR",
		Short:  "Write the manual pages into DIR",
		Hidden: true,
		Args:   takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := os.MkdirAll(args[0], 0o777); err != nil {
				return err
			}
			escapeMarkdown(cmd.Root())
			return doc.GenManTree(cmd.Root(), &doc.GenManHeader{Source: "utf8fs " + buildVersion(), Manual: "utf8fs manual"}, args[0])
		},
	}
}

// escapeMarkdown keeps the help texts as they are, since the generator reads them as Markdown.
func escapeMarkdown(cmd *cobra.Command) {
	escape := strings.NewReplacer("[", `\[`, "]", `\]`, "*", `\*`, "_", `\_`, "`", "").Replace
	name, rest, _ := strings.Cut(cmd.Use, " ")
	if cmd.Name() != "completion" && (!cmd.HasParent() || cmd.Parent().Name() != "completion") {
		cmd.Use, cmd.Long = strings.TrimSpace(name+" "+escape(rest)), escape(cmd.Long)
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { flag.Usage = escape(flag.Usage) })
	for _, sub := range cmd.Commands() {
		escapeMarkdown(sub)
	}
}
