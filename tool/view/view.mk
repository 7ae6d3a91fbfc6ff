# `ftrace view`. Arrows go one way: serve -> query -> index -> tool/reader. page/ runs in the browser.

VIEW_SCRIPT := $(OBJ)/tool/view/page/main.js
VIEW_PAGE := $(call embed,kViewScript,$(VIEW_SCRIPT)) \
  $(call embed,kViewStyle,tool/view/page/style.css) $(call embed,kViewPage,tool/view/page/page.html)
lint-web: $(VIEW_SCRIPT)

VIEW_OBJECTS := $(call objects,$(wildcard tool/view/*/*.cc)) $(VIEW_PAGE)
VIEW_LIBS = $(HTTPLIB_LIBS) $(OPENSSL_LIBS)

$(VIEW_OBJECTS): | $(FMT) $(HTTPLIB) $(JSON) $(OPENSSL) $(PROTOZERO) $(ZLIB)
$(OBJ)/tool/view/serve/server.%: private FLAGS = $(HTTPLIB_FLAGS)
# The library does this file's work, and its header takes long to optimise.
$(OBJ)/tool/view/serve/server.o: private GCC_FLAGS = -O0
