package source

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// HCL's parser recurses at every bracket and operator, and has no bounds of its own.
const (
	// MaxDepth is how deep blocks, brackets and strings may nest.
	MaxDepth = 100
	// MaxOperators is how many operators one expression may chain.
	MaxOperators = 1000
	// MaxPieces is how many lines, $ and % signs one string may hold. The parser
	// takes quadratic time to join the pieces that they cut it into.
	MaxPieces = 10000
)

// TooComplex is the summary of every finding from CheckNesting.
const TooComplex = "Too complex"

var closerOf = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenOQuote:          hclsyntax.TokenCQuote,
	hclsyntax.TokenOHeredoc:        hclsyntax.TokenCHeredoc,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// level is one open bracket.
type level struct {
	closer     hclsyntax.TokenType
	operators  int                            // in the current expression
	pieces     int                            // of literal text, when the level is a string
	directives int                            // open %{ if } and %{ for }, when the level is a string
	outer      struct{ operators, depth int } // of the levels around this one
	byLine     bool                           // a newline ends an expression here
}

// CheckNesting refuses text that would take a recursive parser too deep. It
// uses only the lexer, which is a loop.
func CheckNesting(text string) *hcl.Diagnostic {
	tokens, _ := hclsyntax.LexConfig([]byte(text), "", hcl.InitialPos)
	levels := []level{{closer: hclsyntax.TokenNil, byLine: true}}
	for i, token := range tokens {
		top := &levels[len(levels)-1]
		top.count(tokens[i:])
		operators, depth := top.outer.operators+top.operators, top.outer.depth+top.directives
		if depth > MaxDepth || operators > MaxOperators {
			return pastLimit(token, "the limits are %d levels of nesting, and %d operators in one expression.", MaxDepth, MaxOperators)
		}
		if top.pieces > MaxPieces {
			return pastLimit(token, "the limit is %d lines, $ and %% signs in one string. Keep longer text in a file and read it with file().", MaxPieces)
		}
		if closer, opens := closerOf[token.Type]; opens {
			inner := level{closer: closer, byLine: token.Type == hclsyntax.TokenOBrace && nextWord(tokens[i:]) != "for"}
			inner.outer.operators, inner.outer.depth = operators, depth+1
			levels = append(levels, inner)
		} else if token.Type == top.closer && len(levels) > 1 {
			levels = levels[:len(levels)-1]
		}
	}
	return nil
}

func pastLimit(at hclsyntax.Token, format string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: TooComplex, Detail: fmt.Sprintf(format, args...), Subject: &at.Range}
}

// count takes the first of tokens into account.
func (l *level) count(tokens hclsyntax.Tokens) {
	switch tokens[0].Type {
	case hclsyntax.TokenComma, hclsyntax.TokenEqual:
		l.operators = 0
	case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit:
		l.pieces++
	case hclsyntax.TokenNewline:
		if l.byLine {
			l.operators = 0
		}
	case hclsyntax.TokenTemplateControl:
		switch nextWord(tokens) {
		case "if", "for":
			l.directives++
		case "endif", "endfor":
			l.directives = max(l.directives-1, 0)
		}
	case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash,
		hclsyntax.TokenPercent, hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenDot,
		hclsyntax.TokenOBrack, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan,
		hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		l.operators++
	}
}

// nextWord is the text of the token that follows the first, past comments and newlines.
func nextWord(tokens hclsyntax.Tokens) string {
	for _, token := range tokens[1:] {
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			return string(token.Bytes)
		}
	}
	return ""
}
