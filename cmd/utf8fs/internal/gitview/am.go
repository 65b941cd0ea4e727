package gitview

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"
)

// resumeOptions make git am go on with the mails that it has.
const resumeOptions = "--continue -r --resolved --skip --abort --quit --retry --allow-empty --show-current-patch"

// am translates all the mails before git applies the first, so that its --continue, --skip and --abort work as ever.
func am(s *session) error {
	options, boxes, more := s.parse(patchValued + " --patch-format --resolvemsg --quoted-cr --empty")
	boxes = append(boxes, more...)
	if anyListed(options, resumeOptions+" --patch-format") || len(boxes) == 0 && term.IsTerminal(int(os.Stdin.Fd())) {
		return errAsItIs
	}
	t, err := s.newTranslator(options)
	if err != nil {
		return err
	}
	t.threeWay = t.threeWay || !anyListed(options, "--no-3way") && s.line("config", "--bool", "am.threeWay") == "true"
	mails, err := t.splitMails(boxes, options)
	if err != nil {
		return inGitsWords(err)
	}
	files, err := t.list("")
	if err != nil {
		return inGitsWords(err)
	}
	// The options for paths cannot hold for only some of the mails.
	series := &series{translator: t, files: files, all: anyListed(options, pathOptions)}
	for _, mail := range mails {
		if err := series.translateMail(mail); err != nil {
			return inGitsWords(err)
		}
	}
	_, args := spell(options, pathOptions)
	if args = append(args, "--keep-cr"); series.translated {
		args = append(args, "--whitespace=nowarn") // a CR is no fault, and the text has been checked
	}
	return s.inOurPlace(s.here(slices.Concat([]string{"-c", "mailinfo.quotedCr=nowarn", "am"}, args, mails)...))
}

// splitMails returns a file for each mail. A CR in it is the patch's own, unless the mail's first line ends in one.
func (t *translator) splitMails(boxes []string, options []option) ([]string, error) {
	var input []byte
	if len(boxes) == 0 {
		boxes = []string{"-"}
	}
	if slices.Contains(boxes, "-") {
		input, _ = io.ReadAll(os.Stdin) // git will miss what is missing
	}
	first := input
	if info, err := os.Stat(resolveIn(t.s.dir, boxes[0])); err == nil && info.Mode().IsRegular() {
		first, _ = os.ReadFile(resolveIn(t.s.dir, boxes[0]))
	}
	dir := filepath.Join(t.dir, "mails")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	args := []string{"mailsplit", "-b", "-d8", "-o" + dir}
	line, _, _ := bytes.Cut(first, []byte("\n"))
	if anyListed(options, "--keep-cr") || !anyListed(options, "--no-keep-cr") && !bytes.HasSuffix(line, []byte("\r")) {
		args = append(args, "--keep-cr")
	}
	if _, err := t.s.output(t.s.here(slices.Concat(args, []string{"--"}, boxes)...), input); err != nil {
		return nil, err
	}
	names, err := os.ReadDir(dir)
	var mails []string
	for _, name := range names {
		mails = append(mails, filepath.Join(dir, name.Name()))
	}
	return mails, err
}

// series follows the index through the mails.
type series struct {
	*translator
	files entries
	// all says that each mail must get a new patch. translated says that some has.
	all, translated bool
}

// translateMail leaves a mail as it is if its patch is exact, or does not apply: git will stop there.
func (r *series) translateMail(file string) error {
	mail, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	messageFile, patchFile := filepath.Join(r.dir, "message"), filepath.Join(r.dir, "patch")
	about, err := r.s.output(r.s.here("mailinfo", "-k", "-u", "--no-scissors", messageFile, patchFile), mail)
	message, err1 := os.ReadFile(messageFile)
	given, err2 := os.ReadFile(patchFile)
	if err := errors.Join(err, err1, err2); err != nil || len(given) == 0 {
		return err
	}
	p, err := r.read(given, given)
	var c *change
	if err == nil {
		c, err = r.translate(p, r.files)
	}
	if !r.all && (isGitError(err) || errors.Is(err, errNotOurs)) {
		return nil
	} else if err != nil {
		return err
	}
	for name := range c.before {
		delete(r.files, name)
	}
	if maps.Copy(r.files, c.after); c.exact && !r.all {
		return nil
	}
	stored, err := r.storedPatch(c)
	if err != nil {
		return err
	}
	head, verbatim := bytes.CutSuffix(mail, given)
	if !verbatim {
		head = plainMail(about, message)
	}
	r.translated = true
	return os.WriteFile(file, slices.Concat(head, []byte("---\n"), stored), 0o600)
}

// plainMail rebuilds, from what git mailinfo says, a mail whose body was in a transfer encoding or in parts.
func plainMail(about, message []byte) []byte {
	fields := map[string]string{}
	for line := range strings.Lines(string(about)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		fields[name] = strings.TrimSpace(fields[name] + " " + value)
	}
	return fmt.Appendf(nil, "From: %s <%s>\nDate: %s\nSubject: %s\nContent-Type: text/plain; charset=UTF-8\n\n%s",
		fields["Author"], fields["Email"], fields["Date"], fields["Subject"], message)
}
