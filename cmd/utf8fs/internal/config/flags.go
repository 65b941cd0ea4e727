package config

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/control"
)

// Detection names the options that bear on which encoding a file gets.
var Detection = []string{"encoding", "rule", "exclude-encoding", "guess"}

// Flags are the options given on a command line. The zero value has none.
type Flags struct {
	given []setting

	passwords     []string
	passwordsRead bool
}

type setting struct {
	option *option
	value  string
}

// Register adds the named options to a command, or all of them.
func (f *Flags) Register(cmd *cobra.Command, only ...string) {
	for _, opt := range options {
		if len(only) > 0 && !slices.Contains(only, opt.name) {
			continue
		}
		flag := cmd.Flags().VarPF(flagValue{f, opt}, opt.name, "", opt.usage)
		if opt.isSwitch {
			flag.NoOptDefVal, flag.DefValue = "true", "false"
		}
		if opt.name == "encoding" || opt.name == "exclude-encoding" {
			CompleteEncodings(cmd, opt.name)
		}
	}
}

// EncodingNames returns the name of every encoding.
func EncodingNames() []string { return spell(codec.All()) }

// CompleteEncodings makes the shell offer encodings for a flag.
func CompleteEncodings(cmd *cobra.Command, flag string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(EncodingNames(), cobra.ShellCompDirectiveNoFileComp)))
}

// Any reports whether an option was given.
func (f *Flags) Any() bool { return len(f.given) > 0 }

// add checks a value at once, so that a mistake is one of usage.
func (f *Flags) add(opt *option, value string) error {
	f.given = append(f.given, setting{opt, value})
	return opt.set(&control.Options{}, value)
}

// Over returns o with the flags applied.
func (f *Flags) Over(o control.Options) control.Options {
	o.Rules, o.Exclude = slices.Clip(o.Rules), slices.Clip(o.Exclude)
	for _, s := range f.given {
		_ = s.option.set(&o, s.value) // add has checked it
	}
	return o
}

// flagValue is an option as a pflag.Value.
type flagValue struct {
	flags  *Flags
	option *option
}

func (v flagValue) Set(value string) error { return v.flags.add(v.option, value) }

func (v flagValue) String() string { return "" }

func (v flagValue) IsBoolFlag() bool { return v.option.isSwitch }

func (v flagValue) Type() string {
	switch {
	case v.option.isSwitch:
		return "bool"
	case v.option.separator != "":
		return "stringArray" // completion then offers the flag again
	}
	return "string"
}
