module github.com/hierdet/hdet

go 1.26.0
