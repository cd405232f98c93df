package prose

import (
	"slices"
	"strings"

	"github.com/structout/structout/internal/text/ascii"
)

// This file recognises Windows paths, such as "C:\temp\tools" and ".\build". See
// backslash.go for the names of the parameters.

// isCommonFolder reports whether word often follows a drive. That tells C:\temp from
// "Plan C:" and a tab.
func isCommonFolder(word string) bool {
	switch word {
	case "new", "node", "nodejs", "notes", "nginx", "task", "tasks", "temp", "templates", "test", "tests",
		"tmp", "tomcat", "tools", "training":
		return true
	}
	return false
}

// isPathName reports whether word shows a path wherever it stands: it is common in paths,
// and is not a word without its first letter.
func isPathName(word string) bool {
	switch word {
	case "file", "files", "filename", "folder", "fonts":
		return true
	}
	return false
}

func isDots(s string) bool { return s == "." || s == ".." }

// mayStartPath reports whether word comes right after a drive, or after the dots that start a string.
func mayStartPath(before, word string) bool {
	return len(word) > 1 && (endsInDrive(before) || isDots(before))
}

// pathUse returns the use of a backslash before what may be the first name of a path, or
// useEscape if it is not one. "D:" before a line break or a tab is common in text, so for
// \n and \t a drive alone proves nothing.
func pathUse(before, word, after string) backslashUse {
	if !mayStartPath(before, word) || !ascii.IsLower(word[1]) {
		return useEscape
	}
	if isCommonFolder(word) || (word[0] != 'n' && word[0] != 't') {
		return useLiteral
	}
	hasExtension := after[0] == '.' && ascii.IsLower(ascii.At(after, 1)) && ascii.IsAlphanumeric(ascii.At(after, 2))
	hasNextName := after[0] == '\\' && ascii.IsLetter(ascii.At(after, 1))
	switch {
	case isDots(before):
		return useEscape
	case hasExtension && word == "text", hasNextName && !isControlLetter(after[1]) && after[1] != 'u':
		return useLiteral // D:\text.txt, C:\tom\docs
	case hasExtension, hasNextName && ascii.IsLower(ascii.At(after, 2)) && after[1] != 'n' && after[1] != 'u':
		return useUnclear // D:\total.csv, C:\tom\reports
	case followsPreposition(before):
		return useUnclear // saved in C:\topsecret
	}
	return useEscape
}

// followsPreposition reports whether the drive that ends s comes after a word that leads
// to a place.
func followsPreposition(s string) bool {
	const window = len(" under C:")
	words := strings.Fields(s[max(len(s)-window, 0):])
	return len(words) > 1 && slices.Contains([]string{"at", "cd", "from", "in", "into", "to", "under"}, words[len(words)-2])
}

// startsAsPath reports whether a string's content starts with a drive and an escape that
// may as well start a name.
func startsAsPath(content string) bool {
	const drive = len("C:")
	return ascii.At(content, drive) == '\\' && endsInDrive(content[:drive]) &&
		isControlLetter(ascii.At(content, drive+1)) && ascii.IsLetter(ascii.At(content, drive+2))
}

// namesPath reports whether a key says that its value is a path, as "out_dir" does.
func namesPath(key string) bool {
	key = strings.TrimSuffix(strings.ToLower(key), "s")
	endings := []string{"path", "dir", "directory", "directorie", "folder", "file", "filename", "file_name", "cwd", "root", "location", "destination", "target"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(key, ending) })
}

// endsInDrive reports whether s ends in a drive such as "C:" that starts a word. "A:" and
// "B:" do not count, since they are far more often labels.
func endsInDrive(s string) bool {
	n := len(s)
	if ascii.At(s, n-1) != ':' || !ascii.IsLetter(ascii.At(s, n-2)) || s[n-2]|0x20 < 'c' {
		return false
	}
	return n == 2 || strings.IndexByte(" \"'`(=\n", s[n-3]) >= 0 || strings.HasSuffix(s[:n-2], `\n`)
}

// inPath reports whether the last word of before is a path that starts with a drive.
func inPath(before string) bool {
	const window = 128
	start := max(len(before)-window, 0)
	start += strings.LastIndexAny(before[start:], " \n") + 1
	i := strings.Index(before[start:], `:\`)
	return i >= 0 && endsInDrive(before[:start+i+1])
}
